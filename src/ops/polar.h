#pragma once

#include "core/value.h"

namespace gpumat {

// An orthogonal Q for which Q'A is symmetric and positive semi-definite, to some hundreds of
// rounding errors. A is square, of any rank, and in the safe range of safe_range.h. The result is
// unchecked, and null if A is zero or the iteration breaks down.
ValuePtr polar_factor(const ValuePtr& a);

// X'X - I.
ValuePtr orthogonality_defect(const ValuePtr& x);

}  // namespace gpumat
