#include "ops/condition.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "core/runtime.h"
#include "core/transfer.h"
#include "ops/formulas.h"
#include "ops/triangular.h"

namespace gpumat {
namespace {

using Vector = std::vector<double>;

constexpr int kMaxColumnsTried = 4;

// Applies the inverse of a product of triangles to vectors on the host.
class Inverse {
 public:
  explicit Inverse(const std::vector<Triangle>& factors)
      : factors_(factors), work_(Matrix::allocate(Type::Double, {factors[0].order(), 1})) {}

  Vector times(Vector x, bool transposed = false) {
    upload(x.data(), work_.view());
    for (std::size_t k = 0; k < factors_.size(); ++k) {
      substitute(transposed ? factors_[factors_.size() - 1 - k].flipped() : factors_[k],
                 {work_.view()});
    }
    download(work_.view(), x.data());
    overflowed_ |= !std::all_of(x.begin(), x.end(), [](double e) { return std::isfinite(e); });
    return x;
  }

  bool overflowed() const { return overflowed_; }

 private:
  std::vector<Triangle> factors_;
  Matrix work_;
  bool overflowed_ = false;
};

double absolute_sum(const Vector& x) {
  return std::accumulate(x.begin(), x.end(), 0.0,
                         [](double sum, double e) { return sum + std::abs(e); });
}

Vector signs_of(Vector x) {
  for (double& e : x) e = e >= 0 ? 1 : -1;
  return x;
}

std::size_t largest_at(const Vector& x) {
  const auto smaller = [](double a, double b) { return std::abs(a) < std::abs(b); };
  return std::max_element(x.begin(), x.end(), smaller) - x.begin();
}

// The norm is the largest column sum. Starting from the mean of the columns, follow the gradient
// from one column to the next while that helps.
double climb(Inverse& inverse, std::size_t n) {
  Vector column = inverse.times(Vector(n, 1 / static_cast<double>(n)));
  double estimate = absolute_sum(column);
  Vector signs = signs_of(column);
  std::size_t at = largest_at(inverse.times(signs, true));
  for (int tried = 1; !inverse.overflowed(); ++tried) {
    Vector unit(n, 0);
    unit[at] = 1;
    column = inverse.times(unit);
    const double previous = std::exchange(estimate, absolute_sum(column));
    if (estimate <= previous || signs_of(column) == signs || tried == kMaxColumnsTried) break;

    signs = signs_of(column);
    const Vector gradient = inverse.times(signs, true);
    const std::size_t last = std::exchange(at, largest_at(gradient));
    if (gradient[last] == std::abs(gradient[at])) break;
  }
  return estimate;
}

// A ramp of alternating sign catches the matrices that are known to mislead the climb.
double try_ramp(Inverse& inverse, std::size_t n) {
  if (n == 1) return 0;
  Vector ramp(n);
  for (std::size_t i = 0; i < n; ++i) {
    ramp[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / static_cast<double>(n - 1));
  }
  return absolute_sum(inverse.times(ramp)) / absolute_sum(ramp);
}

}  // namespace

double estimate_inverse_norm(const std::vector<Triangle>& factors) {
  const auto n = static_cast<std::size_t>(factors[0].order());
  Inverse inverse(factors);
  const double estimate = std::max(climb(inverse, n), try_ramp(inverse, n));
  return inverse.overflowed() ? std::numeric_limits<double>::infinity() : estimate;
}

ValuePtr condition_probes(Index order) { return noise({order, kProbes}); }

// Let w be the sum of the inverse's rows, signed as in its heaviest column. Then |w'x| is at most
// the norm of the solution for a probe x, and w has the norm of the inverse as an element. So one
// probe falls short by the margin with a chance of about 1 / margin, and all seven with 1e-21.
double inverse_norm_bound(const View& solved_probes) {
  constexpr double kMargin = 1000;
  return kMargin * backend().norm1(solved_probes, Part::All);
}

}  // namespace gpumat
