#pragma once

// Eigenvalues of square, non-empty matrices.

#include <optional>

#include "core/value.h"

namespace gpumat {

struct Eigensystem {
  ValuePtr values;
  ValuePtr vectors;  // null unless wanted
};

// Throws base R's error for a routine whose `info` is not zero.
void check_convergence(Index info, const char* routine);

// These two are empty for a matrix that is not finite.
// From the lower triangle, with falling values.
std::optional<Eigensystem> symmetric_eigen(const ValuePtr& x, bool wants_vectors);
// In the order and form of SpectralRoutines::geev(), which the back end must have.
std::optional<Eigensystem> general_eigen(const ValuePtr& x, bool wants_vectors);

}  // namespace gpumat
