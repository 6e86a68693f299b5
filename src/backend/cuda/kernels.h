#pragma once

// gpumat's own kernels. Each function queues one and returns the status of the launch.

#include <cuda_runtime_api.h>

#include "base/program.h"

namespace gpumat::cuda {

// Fails if this build has no machine code that the card can run.
cudaError_t load_kernels();

// Sets *overflowed, in device memory, to 1 if an integer overflows.
cudaError_t launch_program(const Program& program, const Target& target, int* overflowed,
                           cudaStream_t stream);

cudaError_t launch_transpose(const View& from, const View& to, cudaStream_t stream);
cudaError_t launch_mirror_lower(const View& a, cudaStream_t stream);
cudaError_t launch_keep_triangle(const View& a, Part part, cudaStream_t stream);
cudaError_t launch_clear(const View& a, const View& b, cudaStream_t stream);

// Raises *largest, in device memory, to the norm.
cudaError_t launch_norm1(const View& a, Part part, double* largest, cudaStream_t stream);

cudaError_t launch_small_gemm(const Oriented& a, const Oriented& b, const View& c,
                              cudaStream_t stream);

}  // namespace gpumat::cuda
