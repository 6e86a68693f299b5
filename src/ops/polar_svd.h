#pragma once

#include <optional>

#include "ops/svd.h"

namespace gpumat {

// Of a square matrix in the safe range of safe_range.h, with all its vectors. Empty unless the
// result proves to be about as accurate as LAPACK's.
std::optional<Svd> polar_svd(const ValuePtr& a);

}  // namespace gpumat
