#include "backend/spectral.h"

#include "backend/cpu/cpu_backend.h"

namespace gpumat {

std::unique_ptr<SpectralRoutines> make_cpu_spectral() {
  return std::make_unique<SpectralRoutines>();
}

}  // namespace gpumat
