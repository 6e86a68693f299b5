// Cholesky's factors, and systems with such triangles.

#include "core/evaluate.h"
#include "core/runtime.h"
#include "ops/batch.h"
#include "ops/cholesky.h"
#include "ops/triangular.h"

namespace gpumat {
namespace {

class CholeskyPages final : public PageFactorisation {
 public:
  CholeskyPages(const Batch& batch, Error (*indefinite)(Index), const BaseRoute& base)
      : PageFactorisation(batch, base), indefinite_(indefinite) {}

 private:
  Unclear attempt(const Chunk& chunk) override {
    return judge(chunk, [](const Chunk& part, Verdicts verdicts, const Workspace& /*unused*/) {
      backend().batch().cholesky(part.in[0], part.out[0], verdicts);
    });
  }

  PageValues singly(const PageValues& inputs) override {
    const Cholesky result = cholesky(inputs[0]);
    if (result.failed_minor > 0) throw indefinite_(result.failed_minor);
    return {result.factor};
  }

  const char* vague_cause() const override { return "a leading minor is not positive"; }

  Error (*indefinite_)(Index);
};

Pages top_rows(Pages pages, Index rows) {
  pages.first.shape.rows = rows;
  return pages;
}

class Substitution final : public PageFactorisation {
 public:
  Substitution(const Batch& batch, Part part, bool transposed, const BaseRoute& base)
      : PageFactorisation(batch, base), part_(part), transposed_(transposed) {}

 private:
  // With nothing to solve, the diagonals are still checked.
  bool can_batch() const override {
    return !batch().outputs[0].page.empty() && PageFactorisation::can_batch();
  }

  Unclear attempt(const Chunk& chunk) override {
    return judge(chunk, [this](const Chunk& part, Verdicts verdicts, const Workspace& workspace) {
      const Systems systems{
          top_rows(part.in[0], order()), top_rows(part.in[1], order()), part.out[0], {}, HUGE_VAL};
      backend().batch().substitute(systems, part_, transposed_, verdicts, workspace);
    });
  }

  PageValues singly(const PageValues& inputs) override {
    return {triangular_solve(inputs[0], inputs[1], order(), part_, transposed_)};
  }

  Part part_;
  bool transposed_;
};

Failures substitute_with_one(const Batch& batch, const Triangle& a, double flops) {
  try {
    check_diagonal(a.matrix.view);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Singular) throw;
    return fail_all(batch, error);
  }
  if (batch.outputs[0].page.empty()) return {};
  for_each_chunk(batch, flops, [&](const Chunk& chunk) {
    const View x = side_by_side(chunk.out[0]);
    copy({side_by_side(top_rows(chunk.in[1], a.order()))}, x);
    substitute(a, {x});
  });
  return {};
}

}  // namespace

Failures batch_cholesky(const Batch& batch, Error (*indefinite)(Index), const BaseRoute& base) {
  const Shape page = batch.inputs[0].page;
  const double flops = static_cast<double>(page.size()) * static_cast<double>(page.rows) / 3;
  return CholeskyPages(batch, indefinite, base).run(flops);
}

Failures batch_substitute(const Batch& batch, Part part, bool transposed, const BaseRoute& base) {
  const Shape page = batch.outputs[0].page;
  const double flops = static_cast<double>(page.size()) * static_cast<double>(page.rows);
  if (batch.inputs[0].is_single && batch.count > 1) {
    const TriangularMatrix matrix(batch.inputs[0].value, page.rows, part);
    const Triangle& a = matrix.triangle();
    if (matrix.is_finite()) return substitute_with_one(batch, transposed ? a.flipped() : a, flops);
  }
  return Substitution(batch, part, transposed, base).run(flops);
}

}  // namespace gpumat
