#pragma once

#include "base/types.h"

namespace gpumat {

// Estimates the 1-norm of the inverse from LU factors, by the method of LAPACK's dgecon (Hager's,
// with Higham's refinements), so that the same systems count as singular as in base R. The
// estimate is a lower bound; it is infinite if a solve overflows.
double estimate_inverse_norm(const View& lu);

}  // namespace gpumat
