#pragma once

#include <optional>
#include <vector>

#include "core/value.h"

namespace gpumat {

struct PivotedCholesky {
  ValuePtr factor;          // beyond the rank, its rows hold what LAPACK's dpstrf leaves there
  std::vector<int> pivots;  // the columns of the matrix, from one, in the order of the factor's
  Index rank;
};

// The upper factor of a square, non-empty matrix, from its upper triangle. It stops at a pivot of
// `tol` or less; a negative one asks for LAPACK's default. Empty if the triangle is not finite (see
// finite.h).
std::optional<PivotedCholesky> pivoted_cholesky(const ValuePtr& a, double tol);

}  // namespace gpumat
