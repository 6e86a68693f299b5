#pragma once

// Hopper's instructions that CUDA C++ has no names for, in all supported toolkits at least.

#include <cstdint>

#include "backend/cuda/hopper.h"

// CUDA 12.0 lacks some of the instructions.
#define GPUMAT_HAS_HOPPER (CUDART_VERSION >= 12010)

// For a kernel's parameter whose address is taken. The oldest cards do not have this.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#define GPUMAT_UNCOPIED const
#else
#define GPUMAT_UNCOPIED const __grid_constant__
#endif

namespace gpumat::cuda {

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = ~0U;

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

__device__ __forceinline__ std::uint32_t shared_address(const void* pointer) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(pointer));
}

// The same shared object, at an address that the compiler has to keep in a register. It would
// otherwise work the address out at each use, from a special register that is slow to read.
template <class T>
__device__ __forceinline__ T* pinned(T* shared) {
  return static_cast<T*>(
      __cvta_shared_to_generic(__shfl_sync(kAllLanes, shared_address(shared), 0)));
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

// The tensor cores' product of a 16 x 8 block and an 8 x 8 one, which a warp holds in fragments.
// The functions that fill and read them take a function of a row and a column of the block.
struct Fragment {
  __device__ static int row() { return threadIdx.x % kWarp / 4; }
  __device__ static int col() { return threadIdx.x % 4; }
};

struct LeftFragment : Fragment {
  double at[4];

  template <class Element>
  __device__ __forceinline__ void load(Element element) {
#pragma unroll
    for (int e = 0; e < 4; ++e) at[e] = element(row() + e % 2 * 8, col() + e / 2 * 4);
  }
};

// Of the transposed block: its columns too are the index that the product sums over.
struct RightFragment : Fragment {
  double at[2];

  template <class Element>
  __device__ __forceinline__ void load(Element element) {
#pragma unroll
    for (int e = 0; e < 2; ++e) at[e] = element(row(), col() + e * 4);
  }
};

struct SumFragment : Fragment {
  double at[4] = {};

  __device__ __forceinline__ void add(const LeftFragment& a, const RightFragment& b) {
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+d"(at[0]), "+d"(at[1]), "+d"(at[2]), "+d"(at[3])
        : "d"(a.at[0]), "d"(a.at[1]), "d"(a.at[2]), "d"(a.at[3]), "d"(b.at[0]), "d"(b.at[1]));
  }

  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) {
#pragma unroll
    for (int e = 0; e < 4; ++e) visit(row() + e / 2 * 8, 2 * col() + e % 2, at[e]);
  }
};

}  // namespace gpumat::cuda
