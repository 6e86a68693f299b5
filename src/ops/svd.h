#pragma once

// Singular values of non-empty matrices of any shape. Results are empty for one that is not finite.

#include <optional>

#include "core/value.h"

namespace gpumat {

struct Svd {
  ValuePtr d;
  ValuePtr u;  // svd() leaves these two null if none of their columns are wanted
  ValuePtr v;
  bool by_polar = false;  // for tests, to which a needless fallback would be invisible
};

// The numbers of left and right vectors are at most those of the rows and the columns.
std::optional<Svd> svd(const ValuePtr& x, Index left_count, Index right_count);

std::optional<double> largest_singular_value(const ValuePtr& x);

}  // namespace gpumat
