#include "backend/cuda/qr_kernels.h"
#include "backend/cuda/warp.h"
#include "base/signed_lu.h"

namespace gpumat::cuda {
namespace {

// For a kernel of one block, and for one with a block for each column.
constexpr int kLoneThreads = 512;
constexpr int kColumnThreads = 128;

// A block of threads as a team (base/team.h).
template <int kThreads>
struct BlockTeam {
  __device__ int member() const { return static_cast<int>(threadIdx.x); }
  __device__ int size() const { return kThreads; }
  __device__ void sync() const { __syncthreads(); }
  __device__ double sum(double x) const { return combined<false>(x); }
  __device__ double max(double x) const { return combined<true>(x); }

  // Every thread merges the warps' results in the same order, so all take the same branches.
  template <bool kIsMax>
  __device__ double combined(double x) const {
    __shared__ double partial[kThreads / kWarp];
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
      const double other = __shfl_down_sync(0xFFFFFFFF, x, distance);
      x = kIsMax ? fmax(x, other) : x + other;
    }
    if (threadIdx.x % kWarp == 0) partial[threadIdx.x / kWarp] = x;
    __syncthreads();
    x = partial[0];
    for (int warp = 1; warp < kThreads / kWarp; ++warp) {
      x = kIsMax ? fmax(x, partial[warp]) : x + partial[warp];
    }
    __syncthreads();
    return x;
  }
};

__global__ void __launch_bounds__(kLoneThreads) signed_lu_kernel(double* a, Index ld, int order) {
  __shared__ double tile[kSignedLuTile];
  signed_lu(BlockTeam<kLoneThreads>{}, a, ld, order, tile);
}

__global__ void __launch_bounds__(kColumnThreads) enter_kernel(ColumnChoice job, Index step) {
  enter_column(BlockTeam<kColumnThreads>{}, job, Index{blockIdx.x}, step);
}

__global__ void __launch_bounds__(kLoneThreads) take_kernel(ColumnChoice job, Index step) {
  take_column(BlockTeam<kLoneThreads>{}, job, step);
}

__global__ void __launch_bounds__(kColumnThreads) reflect_kernel(ColumnChoice job, Index step) {
  reflect_column(BlockTeam<kColumnThreads>{}, job, step + 1 + blockIdx.x, step);
}

__global__ void __launch_bounds__(kLoneThreads) growth_kernel(TriangleGrowth job) {
  estimate_growth(BlockTeam<kLoneThreads>{}, job);
}

}  // namespace

cudaError_t launch_signed_lu(const View& a, cudaStream_t stream) {
  signed_lu_kernel<<<1, kLoneThreads, 0, stream>>>(a.doubles(), a.ld, a.shape.rows);
  return cudaGetLastError();
}

cudaError_t launch_enter_columns(const ColumnChoice& job, Index step, cudaStream_t stream) {
  enter_kernel<<<job.cols, kColumnThreads, 0, stream>>>(job, step);
  return cudaGetLastError();
}

cudaError_t launch_choose_column(const ColumnChoice& job, Index step, cudaStream_t stream) {
  take_kernel<<<1, kLoneThreads, 0, stream>>>(job, step);
  const Index later = job.cols - step - 1;
  if (later > 0) reflect_kernel<<<later, kColumnThreads, 0, stream>>>(job, step);
  return cudaGetLastError();
}

cudaError_t launch_estimate_growth(const TriangleGrowth& job, cudaStream_t stream) {
  growth_kernel<<<1, kLoneThreads, 0, stream>>>(job);
  return cudaGetLastError();
}

}  // namespace gpumat::cuda
