#pragma once

// A block works through a page from left to right. It keeps one strip of columns in shared memory,
// brings that up to date with the factors so far, and factorises it. Each element of the factors is
// thus written once.

#include <algorithm>

#include "backend/cuda/batch_pages.h"
#include "backend/cuda/batch_sweep.h"

namespace gpumat::cuda {

// That a processor has registers for.
constexpr int kMaxWarps = 16;
template <int kWidth, int kRows>
constexpr int kMaxThreads = (kWidth * kRows > 32 ? 12 : kMaxWarps) * kWarp;

GPUMAT_SHARED int padded(int order) { return (order + kTileRows - 1) / kTileRows * kTileRows; }

// The warps that a panel needs.
template <int kRows>
__device__ __forceinline__ Crew<kWarp> crew_for(int rows) {
  return {warp_number(), (rows + kRows * kWarp - 1) / (kRows * kWarp)};
}

// A block's shared memory. What it leaves is the cache through which the factors stream.
template <int kWidth>
struct StripMemory {
  Row<kWidth>* strip;
  char* scratch;  // for one use at a time
  Signal* signals;

  GPUMAT_SHARED static int scratch_bytes(int warps) {
    constexpr int kDiagonal = sizeof(Row<kTileRows>) * kTileRows;
    const int offers = 2 * sizeof(Offer<kWidth>) * warps;
    return offers > kDiagonal ? offers : kDiagonal;
  }

  static std::size_t bytes(int order, int warps) {
    return padded(order) / kTileRows * (kTileRows * sizeof(Row<kWidth>) + sizeof(Signal)) +
           scratch_bytes(warps);
  }

  __device__ __forceinline__ explicit StripMemory(int order) {
    extern __shared__ __align__(16) char memory[];
    strip = reinterpret_cast<Row<kWidth>*>(pinned(memory));
    scratch = reinterpret_cast<char*>(strip + padded(order));
    signals = reinterpret_cast<Signal*>(scratch + scratch_bytes(blockDim.x / kWarp));
  }

  template <class T>
  __device__ T* scratch_as() const {
    return reinterpret_cast<T*>(scratch);
  }

  __device__ __forceinline__ Sweep<kWidth> open_sweep(int order, int cols) const {
    for (int tile = threadIdx.x; tile * kTileRows < order; tile += blockDim.x) signals[tile].open();
    return {strip, order, cols, signals, scratch_as<Row<kTileRows>>()};
  }

  // The first threads get the norms of the strip's columns, and the others zero.
  __device__ __forceinline__ double column_norm(int order) const {
    double* sums = scratch_as<double>();
    const int shares = blockDim.x / kWidth;
    double sum = 0;
#pragma unroll 8
    for (int row = threadIdx.x / kWidth; row < order; row += shares) {
      sum += fabs(strip[row][threadIdx.x % kWidth]);
    }
    sums[threadIdx.x] = sum;
    __syncthreads();
    sum = 0;
    if (threadIdx.x < kWidth) {
      for (int share = 0; share < shares; ++share) sum += sums[share * kWidth + threadIdx.x];
    }
    __syncwarp();  // suffices for a sweep to follow, which the first warp starts
    return sum;
  }
};

// The width of a strip, and how many of its rows a thread holds in a panel.
template <int kWidthOf, int kRowsOf>
struct Layout {
  static constexpr int kWidth = kWidthOf;
  static constexpr int kRows = kRowsOf;

  static int warps(int order) { return static_cast<int>(ceil_div(order, kRows * kWarp)); }
  static bool takes(int order, const StripLimits& limits) {
    return warps(order) * kWarp <= kMaxThreads<kWidth, kRows> &&
           StripMemory<kWidth>::bytes(order, kMaxWarps) <= limits.shared_bytes;
  }
};

using TallestLayout = Layout<16, 4>;

// Calls launch() with the fastest layout. Wide strips read the factors less often; narrow ones, and
// more rows in a thread, let more pages share a processor.
template <class Launch>
cudaError_t with_layout(const BatchJob& job, const StripLimits& limits, Launch launch) {
  if (job.order <= 128) return launch(Layout<16, 2>{});
  const bool pairs_up = job.count > limits.processors && job.order > 256 && job.order <= 384;
  if (!pairs_up && Layout<32, 1>::takes(job.order, limits)) return launch(Layout<32, 1>{});
  if (Layout<32, 2>::takes(job.order, limits)) return launch(Layout<32, 2>{});
  return launch(TallestLayout{});
}

template <int kWidth, class... Rest>
cudaError_t launch_on_strips(void (*kernel)(BatchJob, Rest...), dim3 blocks, int warps,
                             cudaStream_t stream, const BatchJob& job, Rest... rest) {
  const std::size_t bytes = StripMemory<kWidth>::bytes(job.order, warps);
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       static_cast<int>(bytes));
  kernel<<<blocks, warps * kWarp, bytes, stream>>>(job, rest...);
  return cudaGetLastError();
}

}  // namespace gpumat::cuda
