#include "ops/triangular.h"

#include <algorithm>
#include <string>
#include <vector>

#include "base/error.h"
#include "core/runtime.h"
#include "core/transfer.h"
#include "ops/finite.h"

namespace gpumat {

TriangularMatrix::TriangularMatrix(const ValuePtr& x, Index order, Part part)
    : operand_(blas_operand(x)),
      leading_(operand_.matrix.view().block({0, 0, {order, order}})),
      stored_part_((part == Part::Upper) != operand_.transposed ? Part::Upper : Part::Lower) {}

Triangle TriangularMatrix::trailing(Index first, bool transposed) const {
  const Index rest = leading_.shape.rows - first;
  return {{leading_.block({first, first, {rest, rest}}), transposed != operand_.transposed},
          stored_part_};
}

Index TriangularMatrix::first_zero() const {
  const std::vector<double> diagonal = read_diagonal(leading_);
  const auto zero = std::find(diagonal.begin(), diagonal.end(), 0.0);
  return zero == diagonal.end() ? 0 : zero - diagonal.begin() + 1;
}

bool TriangularMatrix::is_finite() const { return gpumat::is_finite(leading_, stored_part_); }

ValuePtr triangular_solve(const ValuePtr& a, const ValuePtr& b, Index order, Part part,
                          bool transposed) {
  const TriangularMatrix triangle(a, order, part);
  if (const Index zero = triangle.first_zero()) {
    throw Error(ErrorKind::Singular, "singular matrix in 'backsolve'. First zero in diagonal [" +
                                         std::to_string(zero) + "]");
  }
  const Matrix x = scratch_copy(*b, {order, b->shape().cols});
  if (x.shape().empty()) return stored(x);
  backend().trsm(triangle.trailing(0, transposed), x.view());
  // With few right-hand sides, scanning the triangle would cost as much as the solve.
  return is_finite(x.view()) || triangle.is_finite() ? stored(x) : nullptr;
}

}  // namespace gpumat
