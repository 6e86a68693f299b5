#include "ops/cholesky.h"

#include <algorithm>
#include <string>

#include "base/error.h"
#include "core/evaluate.h"
#include "core/graph.h"
#include "core/runtime.h"
#include "ops/diagonal.h"
#include "ops/finite.h"
#include "ops/triangular.h"

namespace gpumat {
namespace {

// The inverse of R' is lower triangular, so each panel of it needs only the rows from its own down.
Matrix lower_inverse(const TriangularMatrix& upper, Index order, Index width) {
  Matrix inverse = identity(order);
  for (Index first = 0; first < order; first += width) {
    const Index rest = order - first;
    backend().trsm(upper.trailing(first, true),
                   inverse.view().block({first, first, {rest, std::min(width, rest)}}));
  }
  return inverse;
}

// X'X for a lower triangular X, a panel of rows at a time, leaving out the zeros to their right.
// The last panel is as wide as the result, so it goes first and initialises it.
Matrix lower_crossproduct(const View& x, Index width) {
  const Index order = x.shape.rows;
  Matrix result = Matrix::allocate(Type::Double, x.shape);
  for (Index end = order; end > 0; end -= width) {
    const Index first = std::max<Index>(end - width, 0);
    backend().syrk({x.block({first, 0, {end - first, end}}), true}, end == order ? 0 : 1,
                   result.view().block({0, 0, {end, end}}));
  }
  backend().mirror_lower(result.view());
  return result;
}

}  // namespace

// cuSOLVER is about twice as fast on the lower triangle as on R's upper one. The transpose back is
// deferred, so a factor that is passed straight on is never turned round.
Cholesky cholesky(const ValuePtr& a) {
  const Part part = backend().traits().cholesky_triangle;
  const auto turned = [part](const ValuePtr& x) { return part == Part::Lower ? transposed(x) : x; };
  const Matrix factor = scratch_copy(*turned(a), a->shape());
  const Memory workspace =
      pool().allocate(static_cast<double>(backend().potrf_workspace(factor.view())));
  if (!is_finite(factor.view(), part)) return {};
  const Index failed_minor = backend().potrf(factor.view(), workspace.get());
  if (failed_minor > 0) return {nullptr, failed_minor};
  backend().keep_triangle(factor.view(), part);
  return {turned(stored(factor))};
}

ValuePtr cholesky_inverse(const ValuePtr& r, Index order) {
  const TriangularMatrix upper(r, order, Part::Upper);
  if (const Index zero = upper.first_zero()) {
    const std::string at = std::to_string(zero);
    throw Error(ErrorKind::Singular,
                "element (" + at + ", " + at + ") is zero, so the inverse cannot be computed");
  }
  if (!upper.is_finite()) return nullptr;
  const Index width = backend().traits().panel_width;
  return stored(lower_crossproduct(lower_inverse(upper, order, width).view(), width));
}

}  // namespace gpumat
