#pragma once

// What the lanes of a warp do together. With fewer than 32 `kLanes`, each group of so many
// neighbours gets an answer of its own, but the whole warp must take part.

#include <climits>
#include <cstdint>

namespace gpumat::cuda {

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = ~0U;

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

// The warp's number in its block, in a way that shows the compiler that its lanes agree.
__device__ __forceinline__ int warp_number() {
  return __shfl_sync(kAllLanes, static_cast<int>(threadIdx.x / kWarp), 0);
}

template <int kLanes, class T, class Merge>
__device__ __forceinline__ T merge_lanes(T x, Merge merge) {
#pragma unroll
  for (int apart = kLanes / 2; apart > 0; apart /= 2) {
    x = merge(x, __shfl_xor_sync(kAllLanes, x, apart));
  }
  return x;
}

template <int kLanes>
__device__ __forceinline__ int largest_of_lanes(int number) {
#if __CUDA_ARCH__ >= 800
  if constexpr (kLanes == kWarp) {
    asm volatile("redux.sync.max.s32 %0, %0, 0xffffffff;" : "+r"(number));
    return number;
  }
#endif
  return merge_lanes<kLanes>(number, [](int a, int b) { return max(a, b); });
}

// The bits of the group's lanes for which something holds.
template <int kLanes>
__device__ __forceinline__ unsigned lanes_where(bool holds) {
  const unsigned lanes = __ballot_sync(kAllLanes, holds);
  if constexpr (kLanes == kWarp) return lanes;
  return lanes >> (threadIdx.x % kWarp / kLanes * kLanes) & kAllLanes >> (kWarp - kLanes);
}

}  // namespace gpumat::cuda
