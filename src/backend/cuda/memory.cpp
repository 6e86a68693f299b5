#include <algorithm>

#include "backend/cuda/cuda_backend.h"

namespace gpumat::cuda {

std::size_t CudaBackend::capacity(std::size_t in_use) {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "measure free memory");
  std::uint64_t held = in_use;
  if (pool_) {
    check(cudaMemPoolGetAttribute(pool_.get(), cudaMemPoolAttrReservedMemCurrent, &held),
          "measure the pool");
  }
  // The libraries load kernels as they need them, and a full card makes WSL2 spill to the host.
  const std::size_t headroom = std::min(512 * kMiB, total / 16);
  return std::max(free + held, headroom) - headroom;
}

void* CudaBackend::allocate(std::size_t bytes) {
  void* memory = nullptr;
  const cudaError_t status =
      pool_ ? cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), main_.stream())
            : cudaMalloc(&memory, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "allocate memory");
  return memory;
}

// This runs in finalizers, which cannot report an error. A lasting one shows at the next call.
void CudaBackend::release(void* memory) noexcept {
  const cudaError_t status = pool_ ? cudaFreeAsync(memory, main_.stream()) : cudaFree(memory);
  if (status != cudaSuccess) cudaGetLastError();
}

void CudaBackend::trim() {
  wait();  // memory is free only once the stream has passed its release
  if (pool_) check(cudaMemPoolTrimTo(pool_.get(), 0), "trim the pool");
}

}  // namespace gpumat::cuda
