#include <vector>

#include "backend/cuda/cuda_backend.h"

namespace gpumat::cuda {

CudaBackend::WorkspaceSizes CudaBackend::getrf_sizes(const View& a) {
  WorkspaceSizes sizes;
  check(
      cusolverDnXgetrf_bufferSize(solver_.get(), solver_options_.get(), a.shape.rows, a.shape.cols,
                                  CUDA_R_64F, a.data, a.ld, CUDA_R_64F, &sizes.device, &sizes.host),
      "plan an LU factorisation");
  return sizes;
}

Index CudaBackend::getrf(const View& a, const View& pivots, void* workspace) {
  const WorkspaceSizes sizes = getrf_sizes(a);
  std::vector<char> host_workspace(sizes.host);
  check(cusolverDnXgetrf(solver_.get(), solver_options_.get(), a.shape.rows, a.shape.cols,
                         CUDA_R_64F, a.data, a.ld, static_cast<Index*>(pivots.data), CUDA_R_64F,
                         workspace, sizes.device, host_workspace.data(), sizes.host, report<int>()),
        "compute an LU factorisation");
  return read_report<int>();
}

void CudaBackend::getrs(const View& lu, const View& pivots, const View& b) {
  check(cusolverDnXgetrs(solver_.get(), solver_options_.get(), CUBLAS_OP_N, b.shape.rows,
                         b.shape.cols, CUDA_R_64F, lu.data, lu.ld,
                         static_cast<const Index*>(pivots.data), CUDA_R_64F, b.data, b.ld,
                         report<int>()),
        "solve with LU factors");
}

CudaBackend::WorkspaceSizes CudaBackend::potrf_sizes(const View& a) {
  WorkspaceSizes sizes;
  check(cusolverDnXpotrf_bufferSize(solver_.get(), solver_options_.get(), CUBLAS_FILL_MODE_LOWER,
                                    a.shape.rows, CUDA_R_64F, a.data, a.ld, CUDA_R_64F,
                                    &sizes.device, &sizes.host),
        "plan a Cholesky factorisation");
  return sizes;
}

Index CudaBackend::potrf(const View& a, void* workspace) {
  const WorkspaceSizes sizes = potrf_sizes(a);
  std::vector<char> host_workspace(sizes.host);
  check(cusolverDnXpotrf(solver_.get(), solver_options_.get(), CUBLAS_FILL_MODE_LOWER, a.shape.rows,
                         CUDA_R_64F, a.data, a.ld, CUDA_R_64F, workspace, sizes.device,
                         host_workspace.data(), sizes.host, report<int>()),
        "compute a Cholesky factorisation");
  return read_report<int>();
}

}  // namespace gpumat::cuda
