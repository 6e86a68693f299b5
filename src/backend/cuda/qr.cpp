#include "backend/qr.h"

#include "backend/cuda/libraries.h"

namespace gpumat::cuda {

std::unique_ptr<QrRoutines> make_qr(const Libraries& /*libraries*/) {
  return std::make_unique<QrRoutines>();
}

}  // namespace gpumat::cuda
