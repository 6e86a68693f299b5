#pragma once

#include "core/value.h"

namespace gpumat {

// With neither member set, the matrix was not finite (see finite.h).
struct Cholesky {
  ValuePtr factor;
  Index failed_minor = 0;  // the order of the first leading minor that is not positive
};

// The upper factor of a square, non-empty matrix, from its upper triangle.
Cholesky cholesky(const ValuePtr& a);

// The inverse of R'R, where R is the upper triangle of the leading block of the given order. Throws
// if R is singular; null if it is not finite.
ValuePtr cholesky_inverse(const ValuePtr& r, Index order);

}  // namespace gpumat
