// For products so small that cuBLAS spends longer launching a kernel than the card does running it.

#include "backend/cuda/kernels.h"

namespace gpumat::cuda {
namespace {

constexpr int kTile = 16;
constexpr int kDepth = 64;

// Element (i, k) of a factor, where k is the index that the product sums over.
struct Factor {
  const double* data;
  Index outer_stride;
  Index inner_stride;
  int outer;
};

// Copies a tile to shared memory, with neighbouring threads on neighbouring elements.
__device__ __forceinline__ void stage(const Factor& factor, int first_outer, int first_inner,
                                      int inner, double (&tile)[kDepth][kTile + 1]) {
  const bool outer_is_dense = factor.outer_stride == 1;
  const int i = outer_is_dense ? threadIdx.x : threadIdx.y;
#pragma unroll
  for (int pass = 0; pass < kDepth; pass += kTile) {
    const int k = pass + (outer_is_dense ? threadIdx.y : threadIdx.x);
    const bool inside = first_outer + i < factor.outer && first_inner + k < inner;
    tile[k][i] = inside ? factor.data[(first_outer + i) * factor.outer_stride +
                                      (first_inner + k) * factor.inner_stride]
                        : 0.0;
  }
}

__global__ void multiply(Factor a, Factor b, int inner, double* c, Index ld) {
  __shared__ double a_tile[kDepth][kTile + 1];
  __shared__ double b_tile[kDepth][kTile + 1];
  const int top = blockIdx.x * kTile;
  const int left = blockIdx.y * kTile;
  double sum = 0;
  for (int first = 0; first < inner; first += kDepth) {
    stage(a, top, first, inner, a_tile);
    stage(b, left, first, inner, b_tile);
    __syncthreads();
    const int depth = min(kDepth, inner - first);
#pragma unroll 8
    for (int k = 0; k < depth; ++k) sum = fma(a_tile[k][threadIdx.x], b_tile[k][threadIdx.y], sum);
    __syncthreads();
  }
  const int row = top + threadIdx.x;
  const int col = left + threadIdx.y;
  if (row < a.outer && col < b.outer) c[row + col * ld] = sum;
}

Factor factor_of(const Oriented& x) {
  return {x.view.doubles(), x.row_stride(), x.col_stride(), static_cast<int>(x.shape().rows)};
}

}  // namespace

cudaError_t launch_small_gemm(const Oriented& a, const Oriented& b, const View& c,
                              cudaStream_t stream) {
  const dim3 blocks(ceil_div(c.shape.rows, kTile), ceil_div(c.shape.cols, kTile));
  multiply<<<blocks, dim3(kTile, kTile), 0, stream>>>(
      factor_of(a), factor_of(b.flipped()), static_cast<int>(a.shape().cols), c.doubles(), c.ld);
  return cudaGetLastError();
}

}  // namespace gpumat::cuda
