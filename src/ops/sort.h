#pragma once

// Sorting, for from 1 to INT_MAX elements in column-major order. Results are columns.

#include <vector>

#include "core/value.h"

namespace gpumat {

struct SortKey {
  ValuePtr value;
  bool decreasing;
};

// The elements that are not missing.
ValuePtr sorted(const SortKey& key);

// Positions, from one. Later keys break ties, then the positions do. Missing elements come last.
ValuePtr order(const std::vector<SortKey>& keys);

}  // namespace gpumat
