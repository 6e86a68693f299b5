#pragma once

// Keeps the squares that a decomposition takes from overflowing or vanishing.

#include <optional>

#include "core/value.h"

namespace gpumat {

// Leaves room for sums of squares, and for the squares of rounding errors. A narrower range would
// flush more of a matrix's small elements to zero.
constexpr int kMaxExponent = 400;

// The matrix is their product.
struct Scaled {
  ValuePtr value;  // Double
  double unit;     // a power of two, and usually 1
};

// Empty if the matrix is not finite.
std::optional<Scaled> in_safe_range(const ValuePtr& x);

}  // namespace gpumat
