#include "backend/cuda/kernels.h"
#include "backend/cuda/tiling.h"

namespace gpumat::cuda {
namespace {

constexpr int kThreads = Tiling::kThreads;
constexpr int kLanes = Tiling::kLanes;

__global__ void __launch_bounds__(kThreads, 6)
    interpret(const Program program, const Tiling tiling, const View out, int* found) {
  const Lanes lanes = tiling.lanes();
  if (lanes.count == 0) return;
  extern __shared__ double temporaries[];
  double* own = temporaries + threadIdx.y * blockDim.x + threadIdx.x;
  if (run_lanes_into<kLanes, kThreads>(program, lanes, own, place_in(out, lanes))) *found = 1;
}

}  // namespace

cudaError_t load_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, interpret);
}

cudaError_t launch_program(const Program& program, const View& out, int* found,
                           cudaStream_t stream) {
  const Tiling tiling(out.shape);
  const std::size_t shared = sizeof(double) * program.temporaries * kLanes * kThreads;
  interpret<<<tiling.blocks, tiling.block, shared, stream>>>(program, tiling, out, found);
  return cudaGetLastError();
}

}  // namespace gpumat::cuda
