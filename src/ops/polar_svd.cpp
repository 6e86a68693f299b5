// If A = Q H with Q orthogonal, and H = V D V', then A = (Q V) D V'.

#include "ops/polar_svd.h"

#include <cfloat>
#include <cmath>

#include "core/evaluate.h"
#include "core/graph.h"
#include "ops/eigen.h"
#include "ops/formulas.h"
#include "ops/polar.h"
#include "ops/reduce.h"
#include "ops/sort.h"
#include "ops/subset.h"

namespace gpumat {
namespace {

// Pairs of singular values below this share of the largest are left uncorrected. Their part of the
// residual is negligible, and the squares of their angles would not be.
constexpr double kLeastCorrected = 1e-5;

// Divide and conquer neglects what is small beside the largest value, in LAPACK's SVD as in syevd.
// On a graded spectrum, that leaves a residual of up to this share of the largest.
constexpr double kDeflationError = 64 * DBL_EPSILON;

// Q'A has a small skew part K besides H, so that U'AV = D + V'KV. To first order, that is cleared
// by turning U one way and V the other, through the angles (V'KV)[i, j] / (d[i] + d[j]).
ValuePtr correcting_angles(const ValuePtr& skew, const Eigensystem& system) {
  const ValuePtr sizes = absolute(system.values);
  const ValuePtr across = in_every_row(sizes, skew->shape().rows);
  const ValuePtr sums =
      plus(plus(across, transposed(across)), kLeastCorrected * range_present(sizes).high);
  const ValuePtr turned =
      paced_product(transposed(system.vectors), paced_product(skew, system.vectors));
  // Only angles that are exactly skew keep the vectors orthogonal.
  return computed(divided(minus(turned, transposed(turned)), times(sums, 2)));
}

// In this, rounding may have made the least of D negative.
std::optional<Svd> signed_svd(const ValuePtr& a) {
  const ValuePtr q = polar_factor(a);
  if (!q) return std::nullopt;
  const ValuePtr h = paced_product(transposed(q), a);
  const auto system = symmetric_eigen(times(plus(h, transposed(h)), 0.5), true);
  if (!system) return std::nullopt;
  const ValuePtr angles = correcting_angles(times(minus(h, transposed(h)), 0.5), *system);
  const ValuePtr turn = paced_product(system->vectors, angles);
  return Svd{system->values, paced_product(q, plus(system->vectors, turn)),
             computed(minus(system->vectors, turn))};
}

// In these relative Frobenius norms, LAPACK's usual errors are about a third of the tolerance. U is
// orthogonal only if Q and the eigenvectors are, so V needs no check of its own.
bool is_accurate(const Svd& result, const ValuePtr& a) {
  const Index order = a->shape().rows;
  const double root = std::sqrt(static_cast<double>(order));
  const double tolerance = (20 + root) * DBL_EPSILON;
  if (!(frobenius_norm(orthogonality_defect(result.u)) <= tolerance * root)) return false;
  const ValuePtr residual =
      minus(paced_product(a, result.v), times(result.u, in_every_row(result.d, order)));
  return frobenius_norm(residual) <=
         tolerance * frobenius_norm(a) + kDeflationError * range_present(result.d).high;
}

}  // namespace

std::optional<Svd> polar_svd(const ValuePtr& a) {
  const auto found = signed_svd(a);
  if (!found || !is_accurate(*found, a)) return std::nullopt;
  const Index count = a->shape().cols;
  const ValuePtr is_negative =
      elementwise(Op::Less, Type::Logical, found->d, constant(Type::Double, {count, 1}, 0));
  const ValuePtr u = times(found->u, in_every_row(plus(times(is_negative, -2), 1), count));
  const ValuePtr sizes = absolute(found->d);
  const Subscript falling{count, 0, 1, store(*order({{sizes, true}}))};
  return Svd{extract(sizes, {falling, {}}), extract(u, {{count}, falling}),
             extract(found->v, {{count}, falling}), true};
}

}  // namespace gpumat
