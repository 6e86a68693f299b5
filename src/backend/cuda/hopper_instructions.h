#pragma once

// Hopper's instructions that CUDA C++ has no names for, in all supported toolkits at least.

#include <cstdint>

#include "backend/cuda/hopper.h"
#include "backend/cuda/warp.h"

// CUDA 12.0 lacks some of the instructions.
#define GPUMAT_HAS_HOPPER (CUDART_VERSION >= 12010)

// For a kernel's parameter whose address is taken. The oldest cards do not have this.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define GPUMAT_UNCOPIED const
#else
#define GPUMAT_UNCOPIED const __grid_constant__
#endif

namespace gpumat::cuda {

// A kernel starts by testing this, which leaves it empty in the code for other cards.
__device__ __forceinline__ bool is_hopper_code() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ == 900 && GPUMAT_HAS_HOPPER
  return true;
#else
  return false;
#endif
}

// Grants a kernel its dynamic shared memory. False if the kernel is one of the empty ones.
template <class Kernel>
bool prepare(Kernel kernel, std::size_t shared_bytes) {
  cudaFuncAttributes attributes{};
  return GPUMAT_HAS_HOPPER && cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess &&
         attributes.ptxVersion == 90 &&
         cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                              static_cast<int>(shared_bytes)) == cudaSuccess;
}

// The launch of a kernel that calls await_previous_kernel(), and so may start while that one runs.
// In a chain of short kernels, that hides most of the gaps.
class EarlyLaunch {
 public:
  EarlyLaunch(dim3 blocks, dim3 threads, std::size_t shared_bytes, cudaStream_t stream)
      : config_{blocks, threads, shared_bytes, stream, attributes_, 1} {
    attributes_[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes_[0].val.programmaticStreamSerializationAllowed = 1;
  }
  EarlyLaunch(const EarlyLaunch&) = delete;

  EarlyLaunch& as_one_cluster() {
    attributes_[1].id = cudaLaunchAttributeClusterDimension;
    attributes_[1].val.clusterDim = {config_.gridDim.x, 1, 1};
    config_.numAttrs = 2;
    return *this;
  }

  const cudaLaunchConfig_t* config() const { return &config_; }

 private:
  cudaLaunchAttribute attributes_[2]{};
  cudaLaunchConfig_t config_;
};

__device__ __forceinline__ void await_previous_kernel() {
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
}

// A barrier in shared memory that counts the bytes of asynchronous copies. It serves one round of
// them after another.
class Delivery {
 public:
  __device__ __forceinline__ void open() {
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], 1; fence.mbarrier_init.release.cluster;" ::"r"(
            shared_address(this))
        : "memory");
  }

  // By one thread in each round.
  __device__ __forceinline__ void expect(unsigned bytes) {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(this)),
        "r"(bytes)
        : "memory");
  }

  // For the end of a round: an even one, counting from zero, or an odd one.
  template <bool kFromOtherBlocks = false>
  __device__ __forceinline__ void await(unsigned parity) {
#define GPUMAT_TRY_WAIT(scope)                                           \
  asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.acquire." scope \
               ".shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"   \
               : "=r"(done)                                              \
               : "r"(shared_address(this)), "r"(parity)                  \
               : "memory")
    for (int done = 0; done == 0;) {
      if constexpr (kFromOtherBlocks) {
        GPUMAT_TRY_WAIT("cluster");
      } else {
        GPUMAT_TRY_WAIT("cta");
      }
    }
#undef GPUMAT_TRY_WAIT
  }

 private:
  std::uint64_t state_;
};

}  // namespace gpumat::cuda
