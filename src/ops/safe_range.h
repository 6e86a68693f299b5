#pragma once

// Keeps the squares that a decomposition takes from overflowing or vanishing.

#include <optional>

#include "core/value.h"

namespace gpumat {

// The matrix is their product.
struct Scaled {
  ValuePtr value;  // Double
  double unit;     // a power of two, and usually 1
};

// Empty if the matrix is not finite.
std::optional<Scaled> in_safe_range(const ValuePtr& x);

}  // namespace gpumat
