#pragma once

// What a factorisation makes of NA, NaN or Inf is up to the LAPACK that R uses, and differs between
// versions of R; cuSOLVER may even lose a NaN. So the operations that factorise or invert a matrix
// decline one that is not finite, by returning nothing, and base R is asked instead.

#include <cmath>

#include "core/runtime.h"

namespace gpumat {

// Also false when a column's sum overflows.
inline bool is_finite(const View& a, Part part = Part::All) {
  return std::isfinite(backend().norm1(a, part));
}

}  // namespace gpumat
