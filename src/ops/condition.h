#pragma once

// The 1-norm of an inverse that is not at hand.

#include <vector>

#include "backend/backend.h"
#include "core/value.h"

namespace gpumat {

// The estimate for a product of triangles, by the method of LAPACK's dgecon (Hager's, with Higham's
// refinements), so that the same systems count as singular as in base R. It is a lower bound, and
// infinite if a solve overflows.
double estimate_inverse_norm(const std::vector<Triangle>& factors);

// That estimate takes about ten solves, one after another. An upper bound takes only one, with
// these fixed right-hand sides, and shows most systems to be far from singular.
constexpr Index kProbes = 7;
ValuePtr condition_probes(Index order);
// Not finite if the system is exactly singular.
double inverse_norm_bound(const View& solved_probes);

}  // namespace gpumat
