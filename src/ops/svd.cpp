#include "ops/svd.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "backend/spectral.h"
#include "base/error.h"
#include "core/evaluate.h"
#include "core/graph.h"
#include "core/runtime.h"
#include "ops/apply_q.h"
#include "ops/eigen.h"
#include "ops/formulas.h"
#include "ops/polar_svd.h"
#include "ops/qr.h"
#include "ops/reduce.h"
#include "ops/safe_range.h"
#include "ops/steps.h"
#include "ops/thin_qr.h"

namespace gpumat {
namespace {

// The numbers of vectors that are wanted. The routes below may give more.
struct Counts {
  Index left;
  Index right;

  bool any() const { return left > 0 || right > 0; }
};

ValuePtr first_columns(const ValuePtr& x, Index count) {
  return count > 0 ? sliced(x, {0, 0, {x->shape().rows, count}}) : nullptr;
}

Svd by_library(const ValuePtr& x, Counts wanted) {
  const auto [rows, cols] = x->shape();
  const Matrix a = scratch_copy(*x, x->shape());
  const Matrix d = Matrix::allocate(Type::Double, {cols, 1});
  const auto run = [&](const View& u, const View& vt) {
    pace(20 * static_cast<double>(a.shape().size()) * static_cast<double>(a.shape().cols));
    check_convergence(backend().spectral().gesvd(a.view(), d.view(), u, vt, pooled_workspace()),
                      "dgesdd");
  };
  if (!wanted.any()) {
    run({}, {});
    return {stored(d), nullptr, nullptr};
  }
  const Matrix u = Matrix::allocate(Type::Double, {rows, wanted.left > cols ? rows : cols});
  const Matrix vt = Matrix::allocate(Type::Double, {cols, cols});
  run(u.view(), vt.view());
  return {stored(d), stored(u), transposed(stored(vt))};
}

// Here and below, tests reach the shared route on any back end by forcing small blocks.
Svd of_square(const ValuePtr& x, Counts wanted) {
  if (!has_forced_blocks() && !backend().spectral().prefers_polar(x->shape().cols)) {
    return by_library(x, wanted);
  }
  try {
    if (const auto fast = polar_svd(x)) return *fast;
  } catch (const OutOfMemory&) {
    return by_library(x, wanted);  // which needs less
  }
  return by_library(x, wanted);
}

// A block in the top left corner of an identity matrix.
ValuePtr in_identity(const ValuePtr& block, Shape shape) {
  const Matrix result = Matrix::allocate(Type::Double, shape);
  const Shape corner{block->shape().rows, std::min(block->shape().cols, shape.cols)};
  fill(result.view(), 0);
  fill(result.view().diagonal(), 1);
  evaluate(*block, result.view().block({0, 0, corner}));
  return stored(result);
}

// If x = Q R, then x has the values and the right vectors of R, and Q times its left ones.
Svd of_tall(const ValuePtr& x, Counts wanted) {
  if (!has_forced_blocks() && !backend().spectral().prefers_shared_qr()) {
    return by_library(x, wanted);
  }
  const auto [rows, cols] = x->shape();
  // An explicit Q is quicker to multiply by than reflectors are.
  const bool wants_thin_q = wanted.left > 0 && wanted.left <= cols;
  if (const auto thin = wants_thin_q ? cholesky_qr(x) : std::nullopt) {
    Svd result = of_square(stored(thin->r), wanted);
    result.u = paced_product(stored(thin->q), first_columns(result.u, wanted.left));
    return result;
  }
  const auto qr = unpivoted_qr(x, QrForm::Linpack, wants_thin_q);
  if (!qr) return by_library(x, wanted);
  Svd result = of_square(r_factor(*qr, cols), wanted);
  if (wanted.left > 0) {
    result.u = q_times(*qr, in_identity(result.u, {rows, wanted.left}), false);
  }
  return result;
}

Svd of_any_shape(const ValuePtr& x, Counts wanted) {
  const auto [rows, cols] = x->shape();
  if (rows >= cols) return rows == cols ? of_square(x, wanted) : of_tall(x, wanted);
  Svd result = of_tall(transposed(x), {wanted.right, wanted.left});
  std::swap(result.u, result.v);
  return result;
}

}  // namespace

std::optional<Svd> svd(const ValuePtr& x, Index left_count, Index right_count) {
  pool().refuse_if_too_large(bytes_of(Type::Double, {x->shape().rows, left_count}) +
                             bytes_of(Type::Double, {x->shape().cols, right_count}));
  const auto scaled = in_safe_range(x);
  if (!scaled) return std::nullopt;
  const Svd all = of_any_shape(scaled->value, {left_count, right_count});
  return Svd{times(all.d, scaled->unit), first_columns(all.u, left_count),
             first_columns(all.v, right_count), all.by_polar};
}

// Squaring the matrix harms only the small singular values.
std::optional<double> largest_singular_value(const ValuePtr& x) {
  const auto scaled = in_safe_range(x);
  if (!scaled) return std::nullopt;
  const ValuePtr tall =
      x->shape().rows < x->shape().cols ? transposed(scaled->value) : scaled->value;
  const auto squares = symmetric_eigen(paced_product(transposed(tall), tall), false);
  if (!squares) return std::nullopt;
  return std::sqrt(range_present(squares->values).high) * scaled->unit;
}

}  // namespace gpumat
