// Reading and writing the cells that subscripts choose.

#include "backend/cuda/kernels.h"
#include "backend/cuda/tiling.h"

namespace gpumat::cuda {
namespace {

constexpr int kLanes = 8;

// All reads come before the first write, so that they are in flight together.
__global__ void __launch_bounds__(kThreads)
    gather(const Cells cells, const Tiling<kLanes> tiling, const View to) {
  const Lanes lanes = tiling.lanes();
  double elements[kLanes];
#pragma unroll
  for (int k = 0; k < kLanes; ++k) {
    if (k >= lanes.count) continue;
    elements[k] = read_cell(cells, lanes.row + k * lanes.row_step, lanes.col + k * lanes.col_step);
  }
  const Destination place = place_in(to, lanes);
#pragma unroll
  for (int k = 0; k < kLanes; ++k) {
    if (k < lanes.count) scalar::set(place.first, place.type, k * place.step, elements[k]);
  }
}

__global__ void __launch_bounds__(kThreads)
    scatter(const Cells cells, const Tiling<kLanes> tiling, const Input values, const View saved) {
  const Lanes lanes = tiling.lanes();
  for (int k = 0; k < lanes.count; ++k) {
    write_cell(cells, lanes.row + k * lanes.row_step, lanes.col + k * lanes.col_step, values,
               saved);
  }
}

}  // namespace

cudaError_t launch_gather(const Cells& cells, const View& to, cudaStream_t stream) {
  const Tiling<kLanes> tiling(cells.shape);
  gather<<<tiling.blocks, tiling.block, 0, stream>>>(cells, tiling, to);
  return cudaGetLastError();
}

cudaError_t launch_scatter(const Cells& cells, const Input& values, const View& saved,
                           cudaStream_t stream) {
  const Tiling<kLanes> tiling(cells.shape);
  scatter<<<tiling.blocks, tiling.block, 0, stream>>>(cells, tiling, values, saved);
  return cudaGetLastError();
}

}  // namespace gpumat::cuda
