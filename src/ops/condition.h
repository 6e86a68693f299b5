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
// The same estimate where the inverse is known, and on the host.
double estimate_norm(const View& inverse);

// That estimate takes about ten solves, one after another. An upper bound takes only one, with
// these fixed right-hand sides, and shows most systems to be far from singular.
constexpr Index kProbes = 7;
ValuePtr condition_probes(Index order);
// Let w be the sum of the inverse's rows, signed as in its heaviest column. Then |w'x| is at most
// the norm of the solution for a probe x, and w has the norm of the inverse as an element. So one
// probe falls short by the margin with a chance of about 1 / margin, and all seven with 1e-21.
constexpr double kProbeMargin = 1000;
// Not finite if the system is exactly singular.
double inverse_norm_bound(const View& solved_probes);

}  // namespace gpumat
