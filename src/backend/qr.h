#pragma once

// The part of the boundary for QR factorisations. The rules of backend.h hold here too.

#include "backend/workspace.h"
#include "base/types.h"

namespace gpumat {

class QrRoutines {
 public:
  virtual ~QrRoutines() = default;
};

}  // namespace gpumat
