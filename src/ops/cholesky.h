#pragma once

#include "backend/backend.h"
#include "core/value.h"

namespace gpumat {

// Factorises a finite matrix in place, from and into one triangle. Returns the order of the first
// leading minor that is not positive, or zero.
Index factorise_definite(const View& a, Part part);

// The lower factor that this leaves.
inline Triangle lower_factor(const View& a, Part part) { return {{a, part == Part::Upper}, part}; }

// W W', in place of an upper triangular W. With inverse_of(R) as W, that is the inverse of R'R, and
// has as small a residual as LU's. The other way round, from the inverse of R', it need not.
Matrix upper_times_transpose(Matrix w);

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
