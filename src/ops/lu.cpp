#include "ops/lu.h"

#include <cmath>
#include <utility>
#include <vector>

#include "core/runtime.h"
#include "core/transfer.h"
#include "ops/steps.h"
#include "ops/triangular.h"

namespace gpumat {
namespace {

// Halving the columns leaves nearly all the work to large products.
void factorise_columns(const Oriented& a, const Oriented& pivots, const Workspace& workspace) {
  const Index cols = a.shape().cols;
  const Index panel = blocking().lu_panel;
  if (cols <= panel) {
    pace(static_cast<double>(a.shape().size()) * static_cast<double>(cols));
    backend().getrf(a.view, pivots.view, workspace);
    return;
  }
  const Index cut = split_point(cols, panel);
  const Oriented left = a.left(cut);
  const Oriented right = a.right_of(cut);
  factorise_columns(left, pivots.top(cut), workspace);
  backend().laswp(right.view, pivots.top(cut).view);
  substitute({left.top(cut), Part::Lower, true}, right.top(cut));
  multiply(left.below(cut), right.top(cut), right.below(cut), Into::Subtract);
  factorise_columns(right.below(cut), pivots.below(cut), workspace);
  backend().laswp(left.below(cut).view, pivots.below(cut).view);
}

}  // namespace

Lu factorise(Matrix a) {
  const Matrix pivots = Matrix::allocate(Type::Integer, {a.shape().rows, 1});
  factorise_columns({a.view()}, {pivots.view()}, pooled_workspace());
  return {std::move(a), pivots};
}

Determinant determinant(const Lu& lu, bool logarithm) {
  const std::vector<double> diagonal = read_diagonal(lu.factors.view());
  std::vector<int> pivots(diagonal.size());
  download(lu.pivots.view(), pivots.data());
  Determinant result{logarithm ? 0.0 : 1.0, 1};
  for (std::size_t i = 0; i < diagonal.size(); ++i) {
    const double size = std::abs(diagonal[i]);
    if (size == 0) return {logarithm ? -HUGE_VAL : 0, 1};
    result.modulus = logarithm ? result.modulus + std::log(size) : result.modulus * size;
    if ((pivots[i] != 0) != (diagonal[i] < 0)) result.sign = -result.sign;
  }
  return result;
}

}  // namespace gpumat
