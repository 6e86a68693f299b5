#include <algorithm>
#include <cmath>

#include "core/evaluate.h"
#include "core/graph.h"
#include "core/runtime.h"
#include "ops/batch.h"
#include "ops/finite.h"
#include "ops/formulas.h"
#include "ops/lu.h"

namespace gpumat {
namespace {

// Behind the flag of the verdicts, the mailbox has room for a logarithm and a sign of so many.
constexpr Index kMaxMailedPages = 256;
static_assert(sizeof(double) + kMaxMailedPages * (sizeof(double) + sizeof(int)) <=
              Backend::kMailboxBytes);

Chunk with_outputs(Chunk chunk, const View& logarithms, const View& signs) {
  chunk.out = {pages_of(logarithms, chunk.count), pages_of(signs, chunk.count)};
  return chunk;
}

class Determinants final : public PageFactorisation {
 public:
  using PageFactorisation::PageFactorisation;

  double flops() const { return std::pow(static_cast<double>(order()), 3); }

  // The device writes a few results straight to the host, which halves their time. False if they
  // are not for the host, or if a page needs more than the batched routine.
  bool try_by_mail() {
    const Batch& all = batch();
    if (all.count > kMaxMailedPages || !all.outputs[0].is_on_host || !can_batch()) return false;
    bool is_done = true;
    for_each_chunk({all.count, all.inputs, {}, all.report}, flops(),
                   [&](const Chunk& chunk) { is_done = is_done && mail(chunk); });
    return is_done;
  }

 private:
  bool wants_logarithms() const { return batch().outputs.size() == 2; }

  bool mail(const Chunk& chunk) {
    double* logarithms = static_cast<double*>(backend().mailbox()) + 1;
    auto* signs = reinterpret_cast<int*>(logarithms + chunk.count);
    const Shape row{1, chunk.count};
    const Unclear unclear =
        attempt(with_outputs(chunk, {logarithms, Type::Double, row}, {signs, Type::Integer, row}));
    if (!unclear.is_mailbox_intact || !unclear.unfinished.empty()) return false;
    Runtime::get().traffic().bytes_downloaded += chunk.count * (sizeof(double) + sizeof(int));

    double* to = batch().outputs[0].all.doubles() + chunk.first;
    if (wants_logarithms()) {
      std::copy_n(logarithms, chunk.count, to);
      std::copy_n(signs, chunk.count, static_cast<int*>(batch().outputs[1].all.data) + chunk.first);
    } else {
      std::transform(logarithms, logarithms + chunk.count, signs, to,
                     [](double logarithm, int sign) { return sign * std::exp(logarithm); });
    }
    return true;
  }

  // As det() does, this goes by way of the logarithm.
  void settle(const Chunk& chunk) override {
    if (wants_logarithms()) return PageFactorisation::settle(chunk);
    const Matrix logarithms = Matrix::allocate(Type::Double, {1, chunk.count});
    const Matrix signs = Matrix::allocate(Type::Integer, {1, chunk.count});
    PageFactorisation::settle(with_outputs(chunk, logarithms.view(), signs.view()));
    const ValuePtr moduli = elementwise(Op::Exp, Type::Double, stored(logarithms));
    evaluate(*times(stored(signs), moduli), side_by_side(chunk.out[0]));
  }

  Unclear attempt(const Chunk& chunk) override {
    return judge(chunk, [](const Chunk& part, Verdicts verdicts, const Workspace& workspace) {
      backend().batch().determinant(part.in[0], part.out[0].first.doubles(),
                                    static_cast<int*>(part.out[1].first.data), verdicts, workspace);
    });
  }

  PageValues singly(const PageValues& inputs) override {
    const Matrix factors = store(*inputs[0]);  // which is the page's own copy
    if (!is_finite(factors.view())) return {};
    const Determinant result = determinant(Lu(factors), /*logarithm=*/true);
    return {constant(Type::Double, {1, 1}, result.modulus),
            constant(Type::Integer, {1, 1}, result.sign)};
  }
};

}  // namespace

void batch_determinant(const Batch& batch, const BaseRoute& base) {
  if (batch.inputs[0].page.empty()) {
    const std::size_t last = batch.outputs.size() - 1;
    for_each_chunk(batch, 0, [last](const Chunk& chunk) {
      fill(side_by_side(chunk.out[0]), 0);
      fill(side_by_side(chunk.out[last]), 1);  // the sign, or the determinant
    });
    return;
  }
  Determinants determinants(batch, base);
  if (!determinants.try_by_mail()) determinants.run(determinants.flops());
}

}  // namespace gpumat
