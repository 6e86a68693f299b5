#pragma once

// The part of the boundary for singular values, eigenvalues and pivoted Cholesky. The rules of
// backend.h hold here too.

#include "backend/workspace.h"
#include "base/types.h"

namespace gpumat {

class SpectralRoutines {
 public:
  virtual ~SpectralRoutines() = default;
};

}  // namespace gpumat
