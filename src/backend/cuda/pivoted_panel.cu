#include "backend/cuda/pivoted_panel.h"
#include "backend/cuda/warp.h"

namespace gpumat::cuda {
namespace {

constexpr int kThreads = kWarp * kWarp;
constexpr int kColumnThreads = 128;

// Up to so many rows, one block finishes a column in less time than two launches take.
constexpr Index kMaxRowsForOneBlock = 2048;

__device__ inline Pivot best_in_warp(Pivot best) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    best.consider(
        {__shfl_xor_sync(~0U, best.value, distance), __shfl_xor_sync(~0U, best.row, distance)});
  }
  return best;
}

// For a whole block, all of whose threads get the same answer: whether there was a pivot.
__device__ inline bool place_pivot(const PivotedPanel& panel, Index col, int* stop) {
  __shared__ Pivot of_warp[kWarp];
  const Pivot own = best_in_warp(panel.best_of(col, threadIdx.x, kThreads));
  if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = own;
  __syncthreads();
  const Pivot pivot = best_in_warp(of_warp[threadIdx.x % kWarp]);
  if (panel.stops_at(col, pivot)) {
    if (threadIdx.x == 0) {
      panel.at(col, col) = pivot.value;
      *stop = static_cast<int>(col);
    }
    return false;
  }
  for (Index k = threadIdx.x; k < panel.order; k += kThreads) panel.exchange(col, pivot, k);
  return true;
}

__device__ inline void finish_row(const PivotedPanel& panel, Index row, Index col) {
  double sum = 0;
#pragma unroll 8
  for (Index k = panel.first; k < col; ++k) sum += panel.at(row, k) * panel.at(col, k);
  panel.finish(row, col, panel.at(row, col) - sum);
}

__global__ void __launch_bounds__(kThreads) whole_panel(PivotedPanel panel, int* stop) {
  for (Index col = panel.first; col < panel.end; ++col) {
    if (!place_pivot(panel, col, stop)) return;
    __syncthreads();
    for (Index row = col + 1 + threadIdx.x; row < panel.order; row += kThreads) {
      finish_row(panel, row, col);
    }
    __syncthreads();
  }
}

// Every thread has read *stop by the barrier in place_pivot(), after which it may be written.
__global__ void __launch_bounds__(kThreads) one_pivot(PivotedPanel panel, Index col, int* stop) {
  if (*stop == 0) place_pivot(panel, col, stop);
}

__global__ void one_column(PivotedPanel panel, Index col, const int* stop) {
  const Index row = col + 1 + Index{blockIdx.x} * kColumnThreads + threadIdx.x;
  if (*stop == 0 && row < panel.order) finish_row(panel, row, col);
}

}  // namespace

cudaError_t launch_pivoted_panel(const PivotedPanel& panel, int* stop, cudaStream_t stream) {
  if (panel.order - panel.first <= kMaxRowsForOneBlock) {
    whole_panel<<<1, kThreads, 0, stream>>>(panel, stop);
    return cudaGetLastError();
  }
  for (Index col = panel.first; col < panel.end; ++col) {
    const auto blocks = static_cast<unsigned>(ceil_div(panel.order - col, kColumnThreads));
    one_pivot<<<1, kThreads, 0, stream>>>(panel, col, stop);
    one_column<<<blocks, kColumnThreads, 0, stream>>>(panel, col, stop);
  }
  return cudaGetLastError();
}

}  // namespace gpumat::cuda
