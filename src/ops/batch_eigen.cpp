#include <algorithm>
#include <cmath>

#include "backend/spectral.h"
#include "core/evaluate.h"
#include "core/graph.h"
#include "core/runtime.h"
#include "core/transfer.h"
#include "ops/batch.h"
#include "ops/eigen.h"
#include "ops/formulas.h"
#include "ops/reduce.h"
#include "ops/safe_range.h"
#include "ops/steps.h"

namespace gpumat {
namespace {

// Beyond this, one page keeps a card busy.
constexpr Index kMaxBatchedOrder = 1024;
// Of one call, which cannot be interrupted, and may be a loop over the pages.
constexpr double kMaxCallBytes = 256 * kMiB;
constexpr Index kMaxCallColumns = 1 << 18;

Index pages_per_call(Shape page) {
  return std::min(kMaxCallColumns / page.cols,
                  static_cast<Index>(kMaxCallBytes / bytes_of(Type::Double, page)));
}

// For each page, given as a column: whether it is finite, with a lower triangle that needs no
// scaling. A factor of zero hides only the finite elements of the other triangle.
ValuePtr are_ordinary(const ValuePtr& columns, Index order) {
  const ValuePtr lower = transposed(row_to_column(Op::LessEqual, {order, order}));
  const ValuePtr largest = reduce(times(absolute(columns), recycled(lower, columns->shape())),
                                  Over::Column, {{Statistic::Max}, 1, false}, Type::Double);
  const auto logical = [](Op op, const ValuePtr& left, const ValuePtr& right = nullptr) {
    return elementwise(op, Type::Logical, left, right);
  };
  const auto number = [&](double x) { return constant(Type::Double, largest->shape(), x); };
  const double bound = std::ldexp(1.0, kMaxExponent);
  const ValuePtr is_within = logical(Op::And, logical(Op::Less, number(1 / bound), largest),
                                     logical(Op::Less, largest, number(bound)));
  return computed(
      logical(Op::IsTrue, logical(Op::Or, is_within, logical(Op::Equal, largest, number(0)))));
}

ValuePtr negated(const ValuePtr& x) { return minus(constant(Type::Double, x->shape(), 0), x); }

class Eigensystems final : public PageFactorisation {
 public:
  Eigensystems(const Batch& batch, const BaseRoute& base)
      : PageFactorisation(batch, base), per_call_(pages_per_call(batch.inputs[0].page)) {}

 private:
  bool wants_vectors() const { return batch().outputs.size() == 2; }

  bool can_batch() const override { return order() <= largest_batched_order(kMaxBatchedOrder); }

  PageValues singly(const PageValues& inputs) override {
    const auto result = symmetric_eigen(inputs[0], wants_vectors());
    return result ? PageValues{result->values, result->vectors} : PageValues{};
  }

  Unclear attempt(const Chunk& chunk) override {
    Unclear unclear;
    in_parts(chunk, per_call_, [&](const Chunk& part) {
      batch().pause(part.first);
      const std::vector<int> finished = decompose(part);
      for (std::size_t page = 0; page < finished.size(); ++page) {
        if (finished[page] == 0) {
          unclear.unfinished.push_back(part.first - chunk.first + static_cast<Index>(page));
        }
      }
    });
    return unclear;
  }

  // Whether each page is finished; empty if all are. The library gets the negated pages, whose
  // rising order is the one wanted, and zeros in place of any that might upset it.
  std::vector<int> decompose(const Chunk& chunk) {
    const Index n = order();
    const Matrix work = Matrix::allocate(Type::Double, {n * n * chunk.count, 1});
    const Matrix values =
        Matrix::allocate(Type::Double, {n * chunk.count, 1}).reshaped({n, chunk.count});
    const View pages = work.reshaped({n, n * chunk.count}).view();
    const Matrix columns = work.reshaped({n * n, chunk.count});
    copy({side_by_side(chunk.in[0])}, pages);

    const ValuePtr ordinary = are_ordinary(stored(columns), n);
    ValuePtr given = negated(stored(columns));
    std::vector<int> finished;
    if (range_present(ordinary).low == 0) {
      finished.resize(chunk.count);
      read(*ordinary, {0, 0, ordinary->shape()}, finished.data());
      given = chosen(Type::Double, in_every_row(ordinary, n * n), given,
                     constant(Type::Double, columns.shape(), 0));
    }
    evaluate(*given, columns.view());

    if (!backend().spectral().syevd_pages(pages_of(pages, chunk.count), values.view(),
                                          wants_vectors(), pooled_workspace())) {
      finished.assign(chunk.count, 0);
    }
    evaluate(*negated(stored(values)), side_by_side(chunk.out[0]));
    if (wants_vectors()) copy({pages}, side_by_side(chunk.out[1]));
    return finished;
  }

  Index per_call_;
};

}  // namespace

Failures batch_eigen(const Batch& batch, const BaseRoute& base) {
  // Most of the operations run far below the speed of a product, which this figure allows for.
  const auto order = static_cast<double>(batch.inputs[0].page.rows);
  return Eigensystems(batch, base).run(20 * order * order * (order + 1000));
}

}  // namespace gpumat
