#include "backend/cuda/kernels.h"

namespace gpumat::cuda {
namespace {

constexpr int kThreads = 256;

// A thread for each element. The reads run along rows, of a page that its product left in the cache
// or that the neighbouring columns' threads bring there.
__global__ void mirror_pages(double* a, Index ld, Index stride, Index order, Index elements) {
  const Index at = Index{blockIdx.x} * kThreads + threadIdx.x;
  if (at >= elements) return;
  const Index columns_before = at / order;
  const Index page = columns_before / order;
  const Index row = at - columns_before * order;
  const Index col = columns_before - page * order;
  double* matrix = a + page * stride;
  if (row < col) matrix[row + col * ld] = matrix[col + row * ld];
}

}  // namespace

cudaError_t launch_mirror_pages(const Pages& a, cudaStream_t stream) {
  const Index elements = a.shape().size() * a.count;
  mirror_pages<<<static_cast<unsigned>(ceil_div(elements, kThreads)), kThreads, 0, stream>>>(
      a.first.doubles(), a.first.ld, a.stride, a.shape().rows, elements);
  return cudaGetLastError();
}

}  // namespace gpumat::cuda
