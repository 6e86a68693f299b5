#include "ops/lu.h"

#include <cmath>
#include <string>
#include <vector>

#include "base/error.h"
#include "core/evaluate.h"
#include "core/runtime.h"
#include "core/transfer.h"
#include "ops/condition.h"
#include "ops/diagonal.h"

namespace gpumat {
namespace {

struct Lu {
  Matrix factors;
  Matrix pivots;
  double norm;       // of the original matrix
  Index zero_pivot;  // counting from one; zero if there is none
};

std::optional<Lu> factorise(Value& a) {
  const Index order = a.shape().rows;
  const Index limit = backend().traits().max_lu_order;
  if (order > limit) {
    throw Error(ErrorKind::Argument, "the LU factorisation on this device is limited to order " +
                                         std::to_string(limit) + ", and this matrix has order " +
                                         std::to_string(order));
  }
  const Matrix factors = scratch_copy(a, a.shape());
  const Matrix pivots = Matrix::allocate(Type::Pivot, {order, 1});
  const Memory workspace =
      pool().allocate(static_cast<double>(backend().getrf_workspace(factors.view())));
  const double norm = backend().norm1(factors.view(), Part::All);
  if (!std::isfinite(norm)) return std::nullopt;
  return Lu{factors, pivots, norm, backend().getrf(factors.view(), pivots.view(), workspace.get())};
}

void substitute(const Lu& lu, const Matrix& b) {
  if (lu.zero_pivot > 0) {
    const std::string at = std::to_string(lu.zero_pivot);
    throw Error(ErrorKind::Singular,
                "Lapack routine dgesv: system is exactly singular: U[" + at + "," + at + "] = 0");
  }
  backend().getrs(lu.factors.view(), lu.pivots.view(), b.view());
}

void check_condition(const Lu& lu, double tol) {
  if (!(tol > 0)) return;
  const double reciprocal = 1 / estimate_inverse_norm(lu.factors.view()) / lu.norm;
  if (reciprocal < tol) {
    throw Error(ErrorKind::Singular,
                "system is computationally singular: reciprocal condition number = " +
                    format_number("%g", reciprocal));
  }
}

}  // namespace

ValuePtr solve(const ValuePtr& a, const ValuePtr& b, double tol) {
  const auto lu = factorise(*a);
  if (!lu) return nullptr;
  const Matrix x = scratch_copy(*b, b->shape());
  substitute(*lu, x);
  check_condition(*lu, tol);
  return stored(x);
}

ValuePtr inverse(const ValuePtr& a, double tol) {
  const auto lu = factorise(*a);
  if (!lu) return nullptr;
  const Matrix x = identity(a->shape().rows);
  substitute(*lu, x);
  // The estimate never exceeds the true norm, so it is needed only when the true norm fails.
  const bool passes = 1 / backend().norm1(x.view(), Part::All) / lu->norm >= tol;
  if (!passes) check_condition(*lu, tol);
  return stored(x);
}

std::optional<Determinant> determinant(const ValuePtr& a, bool logarithm) {
  const auto lu = factorise(*a);
  if (!lu) return std::nullopt;
  if (lu->zero_pivot > 0) return Determinant{logarithm ? -HUGE_VAL : 0, 1};

  const std::vector<double> diagonal = read_diagonal(lu->factors.view());
  std::vector<Index> pivots(diagonal.size());
  download(lu->pivots.view(), pivots.data());
  Determinant result{logarithm ? 0.0 : 1.0, 1};
  for (std::size_t i = 0; i < diagonal.size(); ++i) {
    const double size = std::abs(diagonal[i]);
    result.modulus = logarithm ? result.modulus + std::log(size) : result.modulus * size;
    const bool swapped = pivots[i] != static_cast<Index>(i) + 1;
    if (swapped != (diagonal[i] < 0)) result.sign = -result.sign;
  }
  return result;
}

}  // namespace gpumat
