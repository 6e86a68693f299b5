#pragma once

#include <optional>

#include "core/value.h"

namespace gpumat {

// LINPACK's estimate of the 1-norm condition number of one triangle of a square matrix that is not
// empty. Empty if any of the matrix is not finite.
std::optional<double> linpack_condition(const ValuePtr& x, Part part);

}  // namespace gpumat
