#include "ops/svd.h"

#include <cmath>
#include <utility>

#include "backend/spectral.h"
#include "core/evaluate.h"
#include "core/graph.h"
#include "core/runtime.h"
#include "ops/eigen.h"
#include "ops/formulas.h"
#include "ops/polar_svd.h"
#include "ops/reduce.h"
#include "ops/scaling.h"
#include "ops/steps.h"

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

// Tests reach the route on any back end by forcing small blocks.
bool takes_polar_route(Index order) {
  return backend().spectral().prefers_polar(order) ||
         blocking().step_flops < backend().blocking().step_flops;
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

Svd of_square(const ValuePtr& x, Counts wanted) {
  const auto fast = takes_polar_route(x->shape().cols) ? polar_svd(x) : std::nullopt;
  return fast ? *fast : by_library(x, wanted);
}

Svd of_tall(const ValuePtr& x, Counts wanted) { return by_library(x, wanted); }

Svd of_any_shape(const ValuePtr& x, Counts wanted) {
  const auto [rows, cols] = x->shape();
  if (rows >= cols) return rows == cols ? of_square(x, wanted) : of_tall(x, wanted);
  Svd result = of_tall(transposed(x), {wanted.right, wanted.left});
  std::swap(result.u, result.v);
  return result;
}

}  // namespace

std::optional<Svd> svd(const ValuePtr& x, Index left_count, Index right_count) {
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
