#pragma once

// A panel is factorised in strips, each by one cluster of blocks that keeps it in registers.

#include "backend/cuda/hopper.h"

namespace gpumat::cuda {

constexpr int kMaxStripWidth = 32;

// The net effect of a strip's row swaps, in which only its top rows trade places with others.
struct StripMoves {
  int source[kMaxStripWidth];       // of each top row's new contents
  int destination[kMaxStripWidth];  // of its old ones
};

// The most columns that a strip of so many rows can have.
int strip_width(Index rows);

cudaError_t launch_lu_strip(const View& strip, int* pivots, StripMoves* moves, cudaStream_t stream);

}  // namespace gpumat::cuda
