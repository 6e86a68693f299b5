#include "backend/cuda/kernels.h"
#include "base/interpreter.h"

namespace gpumat::cuda {
namespace {

constexpr int kThreads = 128;
constexpr int kLanes = 8;

// Threads always lie along a column, so that dense access coalesces. A thread's lanes lie along a
// row where the matrix is wide enough: of a transposed input it then reads whole sectors.
__global__ void __launch_bounds__(kThreads)
    interpret(const Program program, const Target target, bool lanes_along_row, unsigned row_blocks,
              int* overflowed) {
  const Index block_row = blockIdx.x % row_blocks;
  const Index block_col = blockIdx.x / row_blocks;
  const Shape shape = target.out.shape;
  Lanes lanes{};
  Index remaining = 0;
  if (lanes_along_row) {
    lanes.row = block_row * blockDim.x + threadIdx.x;
    lanes.col = (block_col * blockDim.y + threadIdx.y) * kLanes;
    lanes.col_step = 1;
    remaining = shape.cols - lanes.col;
  } else {
    lanes.row = block_row * kThreads * kLanes + threadIdx.x;
    lanes.col = block_col;
    lanes.row_step = kThreads;
    remaining = ceil_div(shape.rows - lanes.row, kThreads);
  }
  if (lanes.row >= shape.rows || lanes.col >= shape.cols) return;
  lanes.count = remaining < kLanes ? static_cast<int>(remaining) : kLanes;
  extern __shared__ double temporaries[];
  double* own = temporaries + threadIdx.y * blockDim.x + threadIdx.x;
  if (run_lanes<kLanes, kThreads>(program, target, lanes, own)) *overflowed = 1;
}

}  // namespace

cudaError_t load_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, interpret);
}

cudaError_t launch_program(const Program& program, const Target& target, int* overflowed,
                           cudaStream_t stream) {
  const auto [rows, cols] = target.out.shape;
  const bool lanes_along_row = cols >= kLanes;
  dim3 block(kThreads);
  Shape covered{Index{kThreads} * kLanes, 1};
  if (lanes_along_row) {
    while (block.x / 2 >= rows) block.x /= 2;
    block.y = kThreads / block.x;
    covered = {block.x, Index{block.y} * kLanes};
  }
  const auto row_blocks = static_cast<unsigned>(ceil_div(rows, covered.rows));
  const auto blocks = static_cast<unsigned>(row_blocks * ceil_div(cols, covered.cols));
  const std::size_t shared = sizeof(double) * program.temporaries * kLanes * kThreads;
  interpret<<<blocks, block, shared, stream>>>(program, target, lanes_along_row, row_blocks,
                                               overflowed);
  return cudaGetLastError();
}

}  // namespace gpumat::cuda
