// The primitives that make one pass over a matrix, each a kernel of gpumat's own.

#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/kernels.h"

namespace gpumat::cuda {

bool CudaBackend::evaluate(const Program& program, const Target& target) {
  int* overflowed = program.checks_integers ? cleared_report<int>() : nullptr;
  check(launch_program(program, target, overflowed, stream_.get()), "run an element-wise pass");
  return overflowed != nullptr && read_report<int>() != 0;
}

void CudaBackend::transpose(const View& from, const View& to) {
  check(launch_transpose(from, to, stream_.get()), "transpose");
}

void CudaBackend::mirror_lower(const View& a) {
  check(launch_mirror_lower(a, stream_.get()), "mirror a triangle");
}

void CudaBackend::keep_triangle(const View& a, Part part) {
  check(launch_keep_triangle(a, part, stream_.get()), "clear a triangle");
}

void CudaBackend::clear(const View& a, const View& b) {
  check(launch_clear(a, b, stream_.get()), "clear padding");
}

double CudaBackend::norm1(const View& a, Part part) {
  check(launch_norm1(a, part, cleared_report<double>(), stream_.get()), "compute a norm");
  return read_report<double>();
}

}  // namespace gpumat::cuda
