#include "core/evaluate.h"
#include "core/runtime.h"
#include "ops/batch.h"
#include "ops/steps.h"

namespace gpumat {
namespace {

// From here one page fills a card, and a'a is better left to the routine that does half the work.
constexpr Index kMinSinglyOrder = 1024;
// A cross-product so long is shared out along its inner dimension, which a batched call is not.
constexpr Index kMinSinglyInner = 1 << 15;

void multiply_by_own_transpose(const Pages& a, const Pages& c) {
  if (c.shape().rows < largest_batched_order(kMinSinglyOrder) && a.shape().rows < kMinSinglyInner) {
    if (backend().gemm_pages({a, true}, {a}, c)) return;
  } else {
    for (Index page = 0; page < c.count; ++page) {
      multiply_by_transpose({a[page], true}, c[page], Part::Lower, Into::Replace);
    }
  }
  backend().mirror_lower(c);
}

}  // namespace

void batch_product(const Batch& batch, bool transposes_left) {
  const Shape page = batch.outputs[0].page;
  if (page.empty()) return;
  const Index inner = batch.inputs.back().page.rows;
  const double flops = 2 * static_cast<double>(page.size()) * static_cast<double>(inner);
  for_each_chunk(batch, flops, [&](const Chunk& chunk) {
    const OrientedPages a{chunk.in[0], transposes_left};
    const Pages& c = chunk.out[0];
    if (inner == 0) {
      fill(side_by_side(c), 0);
    } else if (batch.inputs.size() == 1) {
      multiply_by_own_transpose(a.pages, c);
    } else if (batch.inputs[0].is_single) {
      backend().gemm(a[0], {side_by_side(chunk.in[1])}, side_by_side(c), Into::Replace);
    } else {
      backend().gemm_pages(a, {chunk.in[1]}, c);
    }
  });
}

}  // namespace gpumat
