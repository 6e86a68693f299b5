#include "ops/permute.h"

#include "core/evaluate.h"
#include "core/runtime.h"

namespace gpumat {

ValuePtr permuted(const ValuePtr& x, Index pages, const Axes& order) {
  if (order == Axes{0, 1, 2}) return x;
  const std::array<Index, 3> extents{x->shape().rows, x->shape().cols / pages, pages};
  const Index new_pages = extents[order[2]];
  const Matrix result =
      Matrix::allocate(x->type(), {extents[order[0]], extents[order[1]] * new_pages});
  const Matrix source = store(*x);
  backend().permute(pages_of(source.view(), pages), order, pages_of(result.view(), new_pages));
  return stored(result, x->bounds());
}

}  // namespace gpumat
