#pragma once

// How a kernel that visits every element shares them out. For nvcc alone.

#include "base/interpreter.h"

namespace gpumat::cuda {

constexpr int kThreads = 128;

// Threads always lie along a column, so that dense access coalesces. A thread's lanes lie along a
// row where the matrix is wide enough: of a transposed input it then reads whole sectors.
template <int kLanes>
struct Tiling {
  Shape shape;
  bool lanes_along_row;
  dim3 block{kThreads};
  unsigned row_blocks;
  unsigned blocks;

  explicit Tiling(Shape whole) : shape(whole), lanes_along_row(whole.cols >= kLanes) {
    Shape covered{Index{kThreads} * kLanes, 1};
    if (lanes_along_row) {
      while (block.x / 2 >= shape.rows) block.x /= 2;
      block.y = kThreads / block.x;
      covered = {block.x, Index{block.y} * kLanes};
    }
    row_blocks = static_cast<unsigned>(ceil_div(shape.rows, covered.rows));
    blocks = static_cast<unsigned>(row_blocks * ceil_div(shape.cols, covered.cols));
  }

  // The calling thread's lanes, of which there may be none.
  __device__ __forceinline__ Lanes lanes() const {
    const Index block_row = blockIdx.x % row_blocks;
    const Index block_col = blockIdx.x / row_blocks;
    Lanes own{};
    Index remaining = 0;
    if (lanes_along_row) {
      own.row = block_row * blockDim.x + threadIdx.x;
      own.col = (block_col * blockDim.y + threadIdx.y) * kLanes;
      own.col_step = 1;
      remaining = shape.cols - own.col;
    } else {
      own.row = block_row * kThreads * kLanes + threadIdx.x;
      own.col = block_col;
      own.row_step = kThreads;
      remaining = ceil_div(shape.rows - own.row, kThreads);
    }
    if (own.row < shape.rows && own.col < shape.cols) {
      own.count = remaining < kLanes ? static_cast<int>(remaining) : kLanes;
    }
    return own;
  }
};

}  // namespace gpumat::cuda
