// Running statistics. CUB's device-wide scan adds in an order that varies from run to run, so here
// a first pass totals fixed stretches of each column, and a second scans them.

#include <algorithm>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <type_traits>

#include "backend/cuda/kernels.h"

namespace gpumat::cuda {
namespace {

constexpr int kThreads = 128;
constexpr int kItems = 11;  // odd, so that the threads' runs start in different banks
constexpr int kTile = kThreads * kItems;
constexpr Index kBlocks = 1024;
constexpr Index kShortColumn = 32;
static_assert(kBlocks * sizeof(summary::Total) <= kScratchBytes);

struct Merge {
  template <class Summary>
  __device__ __forceinline__ Summary operator()(Summary earlier, const Summary& later) const {
    earlier.merge(later);
    return earlier;
  }
};

struct Stretches {
  Index rows;    // of the result
  Index length;  // whole tiles
  int count;     // in a column
};

// A thread's elements of the tile at `top`, which may run on past the end of the column into the
// next. Those from `end` on are not to be used.
__device__ __forceinline__ void read_tile(const View& from, Index top, Index end, Index col,
                                          double (&elements)[kItems]) {
  const Index rows = from.shape.rows;
  Index at = top + threadIdx.x;
  Index row = at < rows ? at : at % rows;
  Index offset = row + (col + (at < rows ? 0 : at / rows)) * from.ld;
#pragma unroll
  for (int k = 0; k < kItems; ++k, at += kThreads) {
    elements[k] = at < end ? scalar::get(from.data, from.type, offset) : 0;
    offset += kThreads;
    for (row += kThreads; row >= rows && at < end; row -= rows) offset += from.ld - rows;
  }
}

template <class Summary>
__global__ void scan_short_columns(const View from, Statistic statistic, const View to) {
  const Index col = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (col < to.shape.cols) summary::scan_column<Summary>(from, statistic, col, to);
}

template <class Summary>
__global__ void __launch_bounds__(kThreads)
    total_stretches(const View from, Stretches stretches, Summary* totals) {
  using Reduce = cub::BlockReduce<Summary, kThreads>;
  __shared__ typename Reduce::TempStorage storage;
  const Index begin = blockIdx.x % stretches.count * stretches.length;
  const Index end = min(begin + stretches.length, stretches.rows);
  Summary own;
  for (Index top = begin; top < end; top += kTile) {
    double elements[kItems];
    read_tile(from, top, end, blockIdx.x / stretches.count, elements);
#pragma unroll
    for (int k = 0; k < kItems; ++k) {
      if (top + k * kThreads + threadIdx.x < end) add(own, elements[k], 0);
    }
  }
  own = Reduce(storage).Reduce(own, Merge{});
  if (threadIdx.x == 0) totals[blockIdx.x] = own;
}

template <class Summary>
__global__ void __launch_bounds__(kThreads)
    scan_stretches(const View from, Statistic statistic, Stretches stretches, const Summary* totals,
                   const View to) {
  using Scan = cub::BlockScan<Summary, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  __shared__ double tile[kTile];
  const Index col = blockIdx.x / stretches.count;
  const int stretch = blockIdx.x % stretches.count;
  const Index end = min((stretch + 1) * stretches.length, stretches.rows);

  Summary carried;
  Summary own;
  if (stretch > 0) {
    for (int k = threadIdx.x; k < stretch; k += kThreads)
      own.merge(totals[blockIdx.x - stretch + k]);
    Scan(storage).InclusiveScan(own, own, Merge{}, carried);
  }
  double* run = tile + threadIdx.x * kItems;
  for (Index top = stretch * stretches.length; top < end; top += kTile) {
    const int height = static_cast<int>(min(end - top, Index{kTile}));
    double elements[kItems];
    read_tile(from, top, end, col, elements);
#pragma unroll
    for (int k = 0; k < kItems; ++k) tile[k * kThreads + threadIdx.x] = elements[k];
    __syncthreads();
    own = {};
    for (int k = 0; k < kItems; ++k) add(own, run[k], 0);
    Summary whole;
    Scan(storage).ExclusiveScan(own, own, carried, Merge{}, whole);
    carried.merge(whole);
    for (int k = 0; k < kItems; ++k) {
      add(own, run[k], 0);
      run[k] = summary::result_of(own, statistic, false);
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < kItems; ++k) {
      const int at = k * kThreads + threadIdx.x;
      if (at < height) scalar::set(to.data, to.type, top + at + col * to.ld, tile[at]);
    }
  }
}

template <class Summary>
cudaError_t launch(View from, Statistic statistic, const View& to, void* scratch,
                   cudaStream_t stream) {
  const auto [rows, cols] = to.shape;
  if (from.contiguous()) from = {from.data, from.type, to.shape, rows};
  if (rows <= kShortColumn) {
    const auto blocks = static_cast<unsigned>(ceil_div(cols, kThreads));
    scan_short_columns<Summary><<<blocks, kThreads, 0, stream>>>(from, statistic, to);
    return cudaGetLastError();
  }
  const Index length = round_up(ceil_div(rows, std::max<Index>(kBlocks / cols, 1)), kTile);
  const Stretches stretches{rows, length, static_cast<int>(ceil_div(rows, length))};
  const auto blocks = static_cast<unsigned>(stretches.count * cols);
  auto* totals = static_cast<Summary*>(scratch);
  if (stretches.count > 1)
    total_stretches<<<blocks, kThreads, 0, stream>>>(from, stretches, totals);
  scan_stretches<<<blocks, kThreads, 0, stream>>>(from, statistic, stretches, totals, to);
  return cudaGetLastError();
}

}  // namespace

cudaError_t launch_scan(const View& from, Statistic statistic, const View& to, void* scratch,
                        cudaStream_t stream) {
  return summary::with_kind(statistic, [&](auto empty) {
    using Summary = decltype(empty);
    // R has no running form of these, and their kernels would only lengthen the build.
    if constexpr (std::is_same_v<Summary, summary::Spread> ||
                  std::is_same_v<Summary, summary::Peak>) {
      return cudaErrorNotSupported;
    } else {
      return launch<Summary>(from, statistic, to, scratch, stream);
    }
  });
}

}  // namespace gpumat::cuda
