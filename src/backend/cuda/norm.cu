#include "backend/cuda/kernels.h"
#include "backend/cuda/warp.h"

namespace gpumat::cuda {
namespace {

constexpr int kColumnsPerBlock = 4;

// A warp sums a column. Without their sign, doubles order like their bits, with NaN above infinity,
// so an integer maximum propagates both, and does not depend on the order of the warps.
__global__ void largest_column_sum(const double* a, Index ld, Shape shape, Part part,
                                   unsigned long long* largest) {
  const Index col = Index{blockIdx.x} * kColumnsPerBlock + threadIdx.y;
  if (col >= shape.cols) return;
  const RowRange rows = rows_of(part, shape.rows, col);
  double sum = 0;
#pragma unroll 8
  for (Index row = rows.begin + threadIdx.x; row < rows.end; row += kWarp) {
    sum += fabs(a[row + col * ld]);
  }
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    sum += __shfl_down_sync(~0U, sum, distance);
  }
  const unsigned long long bits = __double_as_longlong(sum) & (~0ULL >> 1);
  // With many short columns, the atomic operations would take most of the time.
  if (threadIdx.x == 0 && bits > __ldcg(largest)) atomicMax(largest, bits);
}

}  // namespace

cudaError_t launch_norm1(const View& a, Part part, double* largest, cudaStream_t stream) {
  const auto blocks = static_cast<unsigned>(ceil_div(a.shape.cols, kColumnsPerBlock));
  largest_column_sum<<<blocks, dim3(kWarp, kColumnsPerBlock), 0, stream>>>(
      a.doubles(), a.ld, a.shape, part, reinterpret_cast<unsigned long long*>(largest));
  return cudaGetLastError();
}

}  // namespace gpumat::cuda
