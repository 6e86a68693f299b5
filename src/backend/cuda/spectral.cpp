#include "backend/spectral.h"

#include "backend/cuda/libraries.h"

namespace gpumat::cuda {

std::unique_ptr<SpectralRoutines> make_spectral(const Libraries& /*libraries*/) {
  return std::make_unique<SpectralRoutines>();
}

}  // namespace gpumat::cuda
