#pragma once

// What comes of the LU factorisation of a square, non-empty matrix. Each returns nothing for a
// matrix that is not finite (see finite.h).

#include <optional>

#include "core/value.h"

namespace gpumat {

// Both throw for a singular matrix, and for one whose reciprocal condition number is below `tol`.
ValuePtr solve(const ValuePtr& a, const ValuePtr& b, double tol);
ValuePtr inverse(const ValuePtr& a, double tol);

struct Determinant {
  double modulus;
  int sign;
};

std::optional<Determinant> determinant(const ValuePtr& a, bool logarithm);

}  // namespace gpumat
