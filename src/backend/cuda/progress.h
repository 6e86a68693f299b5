#pragma once

// For blocks of one launch that wait on each other's results, on cards from Volta on.

namespace gpumat::cuda {

// What one thread finds, for the whole block.
template <class Find>
__device__ __forceinline__ int from_first_thread(int& notice, Find find) {
  __syncthreads();
  if (threadIdx.x == 0) notice = find();
  __syncthreads();
  return notice;
}

// Waits until a count in device memory exceeds `done`, and returns it.
__device__ __forceinline__ int progress_past(const int* progress, int done) {
  int now = 0;
  do {
    asm volatile("ld.acquire.gpu.global.s32 %0, [%1];" : "=r"(now) : "l"(progress) : "memory");
  } while (now <= done);
  return now;
}

// By one thread, after a barrier that follows the block's writes.
__device__ __forceinline__ void report_progress(int* progress, int count) {
  asm volatile("st.release.gpu.global.s32 [%0], %1;" ::"l"(progress), "r"(count) : "memory");
}

}  // namespace gpumat::cuda
