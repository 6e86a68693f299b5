#include "ops/apply_q.h"

#include <algorithm>
#include <vector>

#include "core/evaluate.h"
#include "core/graph.h"
#include "core/runtime.h"
#include "core/transfer.h"
#include "ops/steps.h"
#include "ops/triangular.h"

namespace gpumat {
namespace {

// Setting a block up costs as much as applying it to a quarter as many columns as it has, whereas
// products with a narrow one run below full speed.
constexpr Index kNarrowBlock = 256;
constexpr Index kWideBlock = 512;
constexpr Index kManyColumns = 1024;

// The rows below a block's head start on a whole line of memory.
constexpr Index kHeadMultiple = 16;

// Consecutive reflectors as I - V T V'. The inverse of T is the upper triangle of V'V, with the
// reflectors' divisors on its diagonal (Joffrain and others, 2006).
class ReflectorBlock {
 public:
  ReflectorBlock(const CompactQr& qr, Index first, Index width)
      : first_(first),
        vectors_(Oriented{qr.factors.view()}.below(first).right_of(first).left(width)),
        head_(Matrix::allocate(
            Type::Double,
            {std::min(round_up(width, kHeadMultiple), vectors_.shape().rows), width})),
        inverse_t_(Matrix::allocate(Type::Double, {width, width})) {
    const Matrix diagonals = upload_diagonals(qr);
    const Oriented both{diagonals.view(), true};
    copy(vectors_.top(head_rows()), head_.view());
    backend().keep_triangle(head().top(width).view, Part::Lower);
    copy(both.top(1), head_.view().diagonal());
    multiply(head().flipped(), head(), {inverse_t_.view()}, Into::Replace);
    if (!tail().shape().empty()) {
      multiply_by_transpose(tail().flipped(), inverse_t_.view(), Part::Upper, Into::Add);
    }
    copy(both.below(1), inverse_t_.view().diagonal());
  }

  Index first() const { return first_; }

  // With `head_only`, the rows below the block's own are left undefined.
  void apply(const Oriented& y, bool transposed, bool head_only = false) const {
    if (y.shape().empty()) return;
    const Oriented y_head = y.below(first_).top(head_rows());
    const Oriented y_tail = y.below(first_ + head_rows());
    const Matrix memory = Matrix::allocate(Type::Double, {vectors_.shape().cols, y.shape().cols});
    const Oriented weights{memory.view()};
    multiply(head().flipped(), y_head, weights, Into::Replace);
    if (!tail().shape().empty()) multiply(tail().flipped(), y_tail, weights, Into::Add);
    substitute({{inverse_t_.view(), transposed}, Part::Upper}, weights);
    multiply(head(), weights, y_head, Into::Subtract);
    if (!head_only) multiply(tail(), weights, y_tail, Into::Subtract);
  }

 private:
  Index head_rows() const { return head_.shape().rows; }
  Oriented head() const { return {head_.view()}; }
  Oriented tail() const { return vectors_.below(head_rows()); }

  // A column with the vectors' first elements, and one with the divisors. The vector of an identity
  // is zero, so any divisor will do for it.
  Matrix upload_diagonals(const CompactQr& qr) const {
    const Index width = vectors_.shape().cols;
    std::vector<double> numbers(2 * width);
    for (Index k = 0; k < width; ++k) {
      const double qraux = qr.qraux[first_ + k];
      const bool is_plain = qr.form == QrForm::Linpack || qraux == 0;
      numbers[k] = is_plain ? qraux : 1;
      numbers[width + k] = qraux == 0 ? 1 : is_plain ? qraux : 1 / qraux;
    }
    return store(*upload(numbers.data(), Type::Double, {width, 2}));
  }

  Index first_;
  Oriented vectors_;
  Matrix head_;  // the first rows of V, which in the factors share their place with R
  Matrix inverse_t_;
};

using Blocks = std::vector<ReflectorBlock>;

Blocks blocks_for(const CompactQr& qr, Index columns) {
  const Index width =
      std::min(columns >= kManyColumns ? kWideBlock : kNarrowBlock, blocking().inverse_panel);
  Blocks blocks;
  for (Index first = 0; first < qr.count(); first += width) {
    blocks.emplace_back(qr, first, std::min(width, qr.count() - first));
  }
  return blocks;
}

void apply_transposed(const Blocks& blocks, const View& y, bool top_only = false) {
  for (const ReflectorBlock& block : blocks) {
    block.apply({y}, true, top_only && &block == &blocks.back());
  }
}

void apply_forward(const Blocks& blocks, const View& y, bool is_upper = false) {
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block) {
    const Index untouched = is_upper ? std::min(block->first(), y.shape.cols) : 0;
    block->apply(Oriented{y}.right_of(untouched), false);
  }
}

// The part of y that is left when a window of Q'y is cleared.
ValuePtr projected(const CompactQr& qr, const ValuePtr& y, const Window& cleared) {
  const Matrix result = scratch_copy(*y, y->shape());
  const Blocks blocks = blocks_for(qr, y->shape().cols);
  apply_transposed(blocks, result.view());
  fill(result.view().block(cleared), 0);
  apply_forward(blocks, result.view());
  return stored(result);
}

}  // namespace

void apply_q_transposed(const CompactQr& qr, const View& y) {
  apply_transposed(blocks_for(qr, y.shape.cols), y);
}

ValuePtr q_times(const CompactQr& qr, const ValuePtr& y, bool transposed) {
  const Matrix result = scratch_copy(*y, y->shape());
  const Blocks blocks = blocks_for(qr, y->shape().cols);
  if (transposed) {
    apply_transposed(blocks, result.view());
  } else {
    apply_forward(blocks, result.view());
  }
  return stored(result);
}

ValuePtr q_times_upper(const CompactQr& qr, const ValuePtr& y) {
  const Matrix result = scratch_copy(*y, y->shape());
  apply_forward(blocks_for(qr, y->shape().cols), result.view(), true);
  return stored(result);
}

ValuePtr fitted_values(const CompactQr& qr, const ValuePtr& y) {
  const auto [rows, cols] = y->shape();
  return projected(qr, y, {qr.count(), 0, {rows - qr.count(), cols}});
}

ValuePtr residuals(const CompactQr& qr, const ValuePtr& y) {
  return projected(qr, y, {0, 0, {qr.count(), y->shape().cols}});
}

ValuePtr coefficients(const CompactQr& qr, const ValuePtr& y) {
  const Triangle r = Triangle{{qr.factors.view()}, Part::Upper}.block(0, qr.count());
  if (first_zero(r.matrix.view) > 0) return nullptr;
  const Matrix rotated = scratch_copy(*y, y->shape());
  apply_transposed(blocks_for(qr, y->shape().cols), rotated.view(), true);
  const Window top{0, 0, {qr.count(), y->shape().cols}};
  substitute(r, {rotated.view().block(top)});
  return sliced(stored(rotated), top);
}

}  // namespace gpumat
