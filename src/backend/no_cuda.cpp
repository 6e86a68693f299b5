// Takes the place of cuda/ in a build without the toolkit.

#include "backend/backend.h"
#include "base/error.h"
#include "config.h"

namespace gpumat {

std::unique_ptr<Backend> make_cuda_backend() {
  throw Error(ErrorKind::Backend, "gpumat was built without CUDA: " GPUMAT_NO_CUDA_REASON);
}

}  // namespace gpumat
