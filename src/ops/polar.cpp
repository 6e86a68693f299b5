// The dynamically weighted Halley iteration of Nakatsukasa, Bai and Gygi (QDWH). Each step keeps
// the singular vectors and moves the singular values towards 1. Its steep early steps need a QR
// factorisation. Here the weights are capped instead, so that Cholesky's always serves: there are
// more steps, but they run at nearly the speed of a product.

#include "ops/polar.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/evaluate.h"
#include "core/graph.h"
#include "core/runtime.h"
#include "ops/cholesky.h"
#include "ops/diagonal.h"
#include "ops/formulas.h"
#include "ops/steps.h"
#include "ops/triangular.h"

namespace gpumat {
namespace {

// These are singular values, where the largest is at most 1.
// The weights for this one multiply smaller ones, and the step's rounding errors, by about 160.
constexpr double kSteepest = 0.002;
// Ones below this are lost in the rounding of X'X.
constexpr double kLeastVisible = 1e-7;
// Ones below this are lost in the rounding of the matrix, so any vectors will do for them.
constexpr double kNegligible = 1e-18;
// From here, two steps without a factorisation reach 1.
constexpr double kNearlyOne = 1 - 1e-4;

// So many steps gain a little less than 1 / kLeastVisible.
constexpr int kStepsBetweenBounds = 3;

// X'X + shift I, for the caller to overwrite.
Matrix shifted_gram(const ValuePtr& x, double shift) {
  const ValuePtr gram = paced_product(transposed(x), x);
  Matrix result = store(*gram);
  if (shift != 0) {
    const ValuePtr old = transposed(diagonal(gram));
    evaluate(*plus(old, shift), result.view().diagonal());
  }
  return result;
}

// Cholesky's factor in place; empty if there is none.
std::optional<Triangle> factorised(const Matrix& a) {
  const Part part = blocking().cholesky_triangle;
  if (factorise_definite(a.view(), part) > 0) return std::nullopt;
  return lower_factor(a.view(), part);
}

// A lower bound, which means nothing if it is below kLeastVisible.
double least_singular_value(const ValuePtr& x) {
  const Matrix gram = shifted_gram(x, 0);
  const auto lower = factorised(gram);
  return lower ? 1 / frobenius_norm(stored(inverse_of(*lower))) : 0;
}

// The function s (a + b s^2) / (1 + c s^2) that brings the interval from `least` to 1 closest to 1.
struct Weights {
  explicit Weights(double least) {
    const double square = least * least;
    const double d = std::cbrt(4 * (1 - square) / (square * square));
    const double root = std::sqrt(1 + d);
    a = root + std::sqrt(2 - d + 2 * (2 - square) / (square * root));
    b = (a - 1) * (a - 1) / 4;
    c = a + b - 1;
  }

  double operator()(double s) const { return s * (a + b * s * s) / (1 + c * s * s); }

  double a;
  double b;
  double c;
};

// Null if the factorisation fails.
ValuePtr halley_step(const ValuePtr& x, const Weights& weights) {
  const auto [a, b, c] = weights;
  const Matrix gram = shifted_gram(x, 1 / c);
  const auto lower = factorised(gram);
  if (!lower) return nullptr;
  const Matrix solved = scratch_copy(*x, x->shape());
  substitute(*lower, {solved.view(), true});
  substitute(lower->flipped(), {solved.view(), true});
  return computed(plus(times(x, b / c), times(stored(solved), (a - b / c) / c)));
}

// Newton and Schulz's step, as a correction so that it adds hardly any rounding error.
ValuePtr polished(const ValuePtr& x) {
  return computed(minus(x, times(paced_product(x, orthogonality_defect(x)), 0.5)));
}

struct Iterated {
  ValuePtr x;  // null after a failure
  bool has_full_rank;
};

// Takes all but the negligible singular values to 1; and those too, if they ever become visible.
Iterated iterate(ValuePtr x) {
  const double largest = std::sqrt(backend().norm1(shifted_gram(x, 0).view(), Part::All));
  if (!(largest > 0)) return {};
  x = computed(times(x, 1 / largest));
  double least = kNegligible;
  bool has_full_rank = false;
  for (int step = 0; least < kNearlyOne; ++step) {
    if (!has_full_rank && step % kStepsBetweenBounds == 0) {
      const double bound = least_singular_value(x);
      has_full_rank = bound > kLeastVisible;
      // Halved, because rounding may have raised it.
      if (has_full_rank) least = bound / 2;
    }
    const Weights weights(std::max(least, kSteepest));
    x = halley_step(x, weights);
    if (!x) return {};
    least = weights(least);
  }
  // The error of a step is 1.5 times the square of the one before.
  if (least < 1 - 1e-8) x = polished(x);
  return {polished(x), has_full_rank};
}

// Rounding gives most singular matrices full rank, but not one with, say, a row of zeros. This
// joins the two null spaces by a matrix that has no pattern, and leaves the other directions alone.
ValuePtr completed(const ValuePtr& x) {
  const Index order = x->shape().rows;
  const ValuePtr right = paced_product(noise(x->shape()), orthogonality_defect(x));
  const ValuePtr both = paced_product(orthogonality_defect(transposed(x)), right);
  return computed(plus(x, times(both, 0.5 / std::sqrt(static_cast<double>(order)))));
}

}  // namespace

ValuePtr orthogonality_defect(const ValuePtr& x) { return stored(shifted_gram(x, -1)); }

ValuePtr polar_factor(const ValuePtr& a) {
  const Iterated result = iterate(a);
  return result.x && !result.has_full_rank ? iterate(completed(result.x)).x : result.x;
}

}  // namespace gpumat
