#pragma once

// What the kernels that run a Program have in common. For nvcc alone.

#include "backend/cuda/tiling.h"

namespace gpumat::cuda {

// Many lanes spread the cost of decoding, and keep more bytes in flight. Few leave room for more
// threads, which the long operations need to keep the arithmetic units busy.
constexpr int kFewLanes = 8;
constexpr int kManyLanes = 16;

constexpr std::size_t temporary_bytes(int temporaries, int lanes) {
  return sizeof(double) * temporaries * lanes * kThreads;
}

inline std::size_t temporary_bytes(const Program& program, int lanes) {
  return temporary_bytes(program.temporaries + (program.has_long_step ? 1 : 0), lanes);
}

// A block has 48 KiB of shared memory, and a reduction needs some of it for merging.
constexpr std::size_t kMostTemporaryBytes = 40 * kKiB;
static_assert(temporary_bytes(Program::kMaxTemporaries + 1, kFewLanes) <= kMostTemporaryBytes);

inline bool suits_many_lanes(const Program& program, Shape shape) {
  constexpr Index kFillsCard = 1 << 20;
  return shape.size() >= kFillsCard && !program.has_long_step &&
         temporary_bytes(program, kManyLanes) <= kMostTemporaryBytes;
}

// A bit for each input that has its own element for every position.
inline unsigned streamed_inputs(const Program& program) {
  unsigned streamed = 0;
  for (int k = 0; k < program.input_count; ++k) {
    const Input& input = program.inputs[k];
    const bool streams = input.row_stride != 0 && input.col_stride != 0 && input.period == 0;
    if (input.data != nullptr && streams) streamed |= 1U << k;
  }
  return streamed;
}

__device__ __forceinline__ void prefetch_line(const void* address) {
  asm("prefetch.global.L2 [%0];" ::"l"(address));
}

// Neighbouring threads read the same cache lines, so each asks for a different lane.
template <int kLanes>
__device__ __forceinline__ int lane_to_prefetch(const Lanes& lanes) {
  return min(static_cast<int>(threadIdx.x % kLanes), lanes.count - 1);
}

// The interpreter reads one input at a time. This starts them all on their way from memory at once.
template <int kLanes>
__device__ __forceinline__ void prefetch(const Program& program, unsigned streamed,
                                         const Lanes& lanes) {
  const int lane = lane_to_prefetch<kLanes>(lanes);
  for (; streamed != 0; streamed &= streamed - 1) {
    const Input& input = program.inputs[__ffs(static_cast<int>(streamed)) - 1];
    const Index at =
        input.position(lanes.row + lane * lanes.row_step, lanes.col + lane * lanes.col_step);
    prefetch_line(static_cast<const char*>(input.data) + at * element_bytes(input.type));
  }
}

}  // namespace gpumat::cuda
