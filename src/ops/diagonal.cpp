#include "ops/diagonal.h"

#include "core/evaluate.h"

namespace gpumat {

ValuePtr diagonal(const ValuePtr& x) {
  if (const auto* inner = x->as<Transposed>()) return diagonal(ValuePtr(inner->source));
  const Matrix source = store(*x);
  const View elements = source.view().diagonal();
  const Matrix result = Matrix::allocate(x->type(), elements.shape.transposed());
  copy({elements, true}, result.view());
  return stored(result);
}

Matrix identity(Index order) {
  Matrix result = Matrix::allocate(Type::Double, {order, order});
  fill(result.view(), 0);
  fill(result.view().diagonal(), 1);
  return result;
}

}  // namespace gpumat
