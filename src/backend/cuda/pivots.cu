#include <algorithm>

#include "backend/cuda/kernels.h"
#include "backend/cuda/warp.h"

namespace gpumat::cuda {
namespace {

constexpr int kThreads = 512;
constexpr int kMovesPerThread = 8;
constexpr int kMovesPerBlock = kThreads * kMovesPerThread;
constexpr int kMaxSwaps = kMovesPerBlock / 2;

struct Move {
  int from;
  int to;
};

// Swaps must be made in turn, but their net effect can be made all at once. A warp takes one of the
// two rows of a swap, and follows it back to where its final contents start.
__global__ void trace_swaps(const int* distances, int swaps, Move* moves) {
  __shared__ int partners[kMaxSwaps];
  for (int row = threadIdx.x; row < swaps; row += kThreads) partners[row] = row + distances[row];
  __syncthreads();
  const int at = (blockIdx.x * kThreads + threadIdx.x) / kWarp;
  if (at >= 2 * swaps) return;
  const int to = at < swaps ? at : partners[at - swaps];
  const int lane = threadIdx.x % kWarp;
  int from = to;
  // The second row of a swap may be the first of another, whose warp sees to it.
  for (int last = at < swaps ? at : to < swaps ? -1 : swaps - 1; last >= 0;) {
    const int row = last - lane;
    const unsigned involved =
        __ballot_sync(~0U, row >= 0 && (row == from || partners[row] == from));
    if (involved == 0) {
      last -= kWarp;
    } else {
      const int latest = last - (__ffs(involved) - 1);
      from = from == latest ? partners[latest] : latest;
      last = latest - 1;
    }
  }
  if (lane == 0) moves[at] = {from, to};
}

// A block takes whole columns, and reads all that moves in them before it writes any.
__global__ void __launch_bounds__(kThreads)
    move_rows(double* a, Index ld, Index cols, const Move* moves, int count) {
  const int own_cols = kMovesPerBlock / count;
  double values[kMovesPerThread];
  double* targets[kMovesPerThread];
#pragma unroll
  for (int k = 0; k < kMovesPerThread; ++k) {
    const int at = threadIdx.x + k * kThreads;
    const Index col = Index{blockIdx.x} * own_cols + at / count;
    const Move move = moves[at % count];
    const bool moved = at / count < own_cols && col < cols && move.from != move.to;
    values[k] = moved ? a[move.from + col * ld] : 0;
    targets[k] = moved ? a + move.to + col * ld : nullptr;
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < kMovesPerThread; ++k) {
    if (targets[k] != nullptr) *targets[k] = values[k];
  }
}

__global__ void to_distances(int* pivots, int count) {
  for (int row = threadIdx.x; row < count; row += kThreads) pivots[row] -= row + 1;
}

__global__ void find_nan_pivot(const double* a, Index ld, int order, int* info) {
  __shared__ int first;
  if (threadIdx.x == 0) first = *info > 0 ? *info : order + 1;
  __syncthreads();
  for (int at = threadIdx.x; at < order; at += kThreads) {
    if (isnan(a[at * (ld + 1)])) atomicMin(&first, at + 1);
  }
  __syncthreads();
  if (threadIdx.x == 0 && first <= order) *info = first;
}

}  // namespace

cudaError_t launch_row_swaps(const View& a, const View& pivots, void* scratch,
                             cudaStream_t stream) {
  auto* moves = static_cast<Move*>(scratch);
  for (Index first = 0; first < pivots.shape.rows; first += kMaxSwaps) {
    const int swaps = static_cast<int>(std::min<Index>(kMaxSwaps, pivots.shape.rows - first));
    trace_swaps<<<ceil_div(2 * swaps, kThreads / kWarp), kThreads, 0, stream>>>(
        static_cast<const int*>(pivots.data) + first, swaps, moves);
    move_rows<<<ceil_div(a.shape.cols, kMaxSwaps / swaps), kThreads, 0, stream>>>(
        a.doubles() + first, a.ld, a.shape.cols, moves, 2 * swaps);
  }
  return cudaGetLastError();
}

cudaError_t launch_pivots_to_distances(const View& pivots, cudaStream_t stream) {
  to_distances<<<1, kThreads, 0, stream>>>(static_cast<int*>(pivots.data), pivots.shape.rows);
  return cudaGetLastError();
}

cudaError_t launch_find_nan_pivot(const View& a, int* info, cudaStream_t stream) {
  find_nan_pivot<<<1, kThreads, 0, stream>>>(a.doubles(), a.ld, a.shape.rows, info);
  return cudaGetLastError();
}

}  // namespace gpumat::cuda
