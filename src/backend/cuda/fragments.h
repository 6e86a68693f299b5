#pragma once

// For cards from Ampere on.

#include "backend/cuda/warp.h"

namespace gpumat::cuda {

// A kernel starts by testing this, which leaves it empty in the code for older cards.
__device__ __forceinline__ bool has_tensor_cores() {
#if __CUDA_ARCH__ >= 800
  return true;
#else
  return false;
#endif
}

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
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12010
    asm volatile(
        "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+d"(at[0]), "+d"(at[1]), "+d"(at[2]), "+d"(at[3])
        : "d"(a.at[0]), "d"(a.at[1]), "d"(a.at[2]), "d"(a.at[3]), "d"(b.at[0]), "d"(b.at[1]));
#elif __CUDA_ARCH__ >= 800
#pragma unroll
    for (int e = 0; e < 4; ++e) {
      asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                   : "+d"(at[e % 2 * 2]), "+d"(at[e % 2 * 2 + 1])
                   : "d"(a.at[e]), "d"(b.at[e / 2]));
    }
#endif
  }

  template <class Visit>
  __device__ __forceinline__ void for_each(Visit visit) {
#pragma unroll
    for (int e = 0; e < 4; ++e) visit(row() + e / 2 * 8, 2 * col() + e % 2, at[e]);
  }
};

}  // namespace gpumat::cuda
