#pragma once

// Partial pivoting among rows that stay in the registers of their threads.

#include "backend/cuda/warp.h"

namespace gpumat::cuda {

// A row's claim to be the pivot. The bits of its element's size order as the sizes do.
struct alignas(16) Bid {
  int high;  // of those bits; negative for no claim
  int place;
  double element;

  // Away from the ends of the range of exponents.
  __device__ bool has_safe_reciprocal() const { return high >= 0x00200000 && high < 0x7fc00000; }
};

// The best of a thread's rows that the swaps so far have left at `col` or below.
template <int kRows, class Element>
__device__ __forceinline__ Bid best_own_bid(const int (&places)[kRows], int col, Element element) {
  Bid bid{};
  long long largest = 0;
#pragma unroll
  for (int r = 0; r < kRows; ++r) {
    const long long size = places[r] >= col ? __double_as_longlong(element(r)) & LLONG_MAX : -1;
    if (r == 0 || size > largest || (size == largest && places[r] < bid.place)) {
      largest = size;
      bid = {static_cast<int>(size >> 32), places[r], element(r)};
    }
  }
  return bid;
}

// The bit of the lane with the largest bid; of equal ones the topmost, as in LAPACK.
template <int kLanes = kWarp>
__device__ __forceinline__ unsigned best_lane(const Bid& bid) {
  const auto largest = [](int number) { return largest_of_lanes<kLanes>(number); };
  const int high = largest(bid.high);
  unsigned lanes = lanes_where<kLanes>(bid.high == max(high, 0));
  const bool is_tied = (lanes & (lanes - 1)) != 0;
  if (__builtin_expect(kLanes == kWarp ? is_tied : __any_sync(kAllLanes, is_tied), false)) {
    const int low = bid.high == high ? __double2loint(bid.element) ^ INT_MIN : INT_MIN;
    const int height = largest(low) == low && bid.high == high ? -bid.place : INT_MIN;
    lanes = lanes_where<kLanes>(largest(height) == height);
  }
  return lanes;
}

// The same among the first so many of some bids.
__device__ __forceinline__ unsigned best_of_first(Bid bid, unsigned count) {
  if (threadIdx.x % kWarp >= count) bid.high = -1;
  return best_lane(bid);
}

// Where a row is after the pivot's row has been swapped with that at `col`.
__device__ __forceinline__ int place_after_swap(int place, int pivot, int col) {
  return place == pivot ? col : place == col ? pivot : place;
}

// Division's own sequence, without its branch for extreme exponents.
__device__ __forceinline__ double reciprocal(double x) {
  double y = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(y) : "d"(x));
  const double error = fma(-x, y, 1.0);
  y = fma(y, fma(error, error, error), y);
  return fma(y, fma(-x, y, 1.0), y);
}

}  // namespace gpumat::cuda
