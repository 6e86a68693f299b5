#include <algorithm>
#include <cmath>

#include "core/evaluate.h"
#include "core/runtime.h"
#include "core/transfer.h"
#include "ops/batch.h"
#include "ops/condition.h"
#include "ops/formulas.h"
#include "ops/solve.h"

namespace gpumat {
namespace {

constexpr Index kMaxProbedOrder = 2048;

// The top rows of one set serve every order. It is kept, outside the pool, because computing it
// would take as long as a small batch does.
View lasting_probes(Index order) {
  static const View all = [] {
    const ValuePtr probes = condition_probes(kMaxProbedOrder);
    View view{nullptr, Type::Double, probes->shape(), kMaxProbedOrder};
    view.data = backend().allocate(view.bytes());
    if (view.data == nullptr) throw Error(ErrorKind::Memory, "the device has no free memory");
    evaluate(*probes, view);
    return view;
  }();
  return all.block({0, 0, {order, kProbes}});
}

double flops_of(const Batch& batch) {
  const auto [order, sides] = batch.outputs[0].page;
  return static_cast<double>(order * order) * static_cast<double>(order + 2 * sides);
}

class Solver final : public PageFactorisation {
 public:
  Solver(const Batch& batch, double tol, const BaseRoute& base)
      : PageFactorisation(batch, base), tol_(tol) {}

 private:
  bool can_batch() const override {
    return order() <= kMaxProbedOrder && PageFactorisation::can_batch();
  }

  PageValues singly(const PageValues& inputs) override {
    return {solve(inputs[0], inputs[1], tol_)};
  }

  Unclear attempt(const Chunk& chunk) override {
    Unclear unclear = solve_pages(chunk);
    const double bytes = 3 * bytes_of(Type::Double, chunk.in[0].shape());
    in_groups(unclear.suspect, bytes, [&](const PageList& group) {
      batch().pause(chunk.first + group[0]);
      review(chunk, group, unclear);
    });
    return unclear;
  }

  Unclear solve_pages(const Chunk& chunk) {
    const bool is_probed = tol_ > 0 && chunk.in[1].first.data != nullptr;
    const View probes = is_probed ? lasting_probes(order()) : View{};
    const double limit = tol_ > 0 ? 1 / tol_ / (is_probed ? kProbeMargin : 1) : HUGE_VAL;
    return judge(chunk, [&](const Chunk& part, Verdicts verdicts, const Workspace& workspace) {
      backend().batch().solve({part.in[0], part.in[1], part.out[0], probes, limit}, verdicts,
                              workspace);
    });
  }

  // LAPACK's estimate of the norm of an inverse is never too high, so the norm itself clears a
  // page. For the others that estimate decides, and with the inverse at hand it takes no solves.
  void review(const Chunk& chunk, const PageList& suspects, Unclear& unclear) {
    const auto count = static_cast<Index>(suspects.size());
    detours().reviewed += count;
    const Matrix a = gather_pages(chunk.in[0], suspects);
    const Matrix inverses = Matrix::allocate(Type::Double, a.shape());
    const Pages solved = pages_of(inverses.view(), count);
    const Unclear left = solve_pages({0, count, {pages_of(a.view(), count)}, {solved}});
    for (const Index page : left.failed) unclear.failed.push_back(suspects[page]);
    for (const Index page : left.unfinished) unclear.unfinished.push_back(suspects[page]);
    if (left.suspect.empty()) return;

    const std::vector<double> sums = column_statistics(absolute(stored(a)), Statistic::Sum);
    const Matrix doubtful = gather_pages(solved, left.suspect);
    std::vector<double> elements(doubtful.shape().size());
    download(doubtful.view(), elements.data());
    const Pages on_host = pages_of(doubtful.view().packed_at(elements.data()),
                                   static_cast<Index>(left.suspect.size()));
    for (Index k = 0; k < on_host.count; ++k) {
      const auto own_sums = sums.begin() + left.suspect[k] * order();
      const double norm = *std::max_element(own_sums, own_sums + order());
      const double reciprocal = 1 / estimate_norm(on_host[k]) / norm;
      if (reciprocal >= tol_) continue;
      fail(chunk.first + suspects[left.suspect[k]],
           [&] { return std::string(ill_conditioned(reciprocal).what()); });
    }
  }

  double tol_;
};

Failures solve_with_one(const Batch& batch, Lu lu, double norm, double tol) {
  try {
    check_solvable(lu, norm, tol);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Singular) throw;
    return fail_all(batch, error);
  }
  const auto [order, sides] = batch.outputs[0].page;
  const double flops = 2 * static_cast<double>(order * order) * static_cast<double>(sides);
  for_each_chunk(batch, flops, [&](const Chunk& chunk) {
    const View x = side_by_side(chunk.out[0]);
    copy({side_by_side(chunk.in[1])}, x);
    substitute(lu, x);
  });
  return {};
}

}  // namespace

Failures batch_solve(const Batch& batch, double tol, const BaseRoute& base) {
  const BatchInput& a = batch.inputs[0];
  if (a.is_single && batch.count > 1) {
    const Matrix factors = scratch_copy(*a.value, a.page);
    const double norm = backend().norm1(factors.view(), Part::All);
    if (std::isfinite(norm)) return solve_with_one(batch, Lu(factors), norm, tol);
  }
  return Solver(batch, tol, base).run(flops_of(batch));
}

}  // namespace gpumat
