#include "ops/arithmetic.h"

#include "core/evaluate.h"
#include "core/graph.h"

namespace gpumat {

Arithmetic arithmetic(Op op, const ValuePtr& left, const ValuePtr& right) {
  if (op == Op::Divide || left->type() == Type::Double || right->type() == Type::Double) {
    return {elementwise(op, Type::Double, left, right), false};
  }
  // An overflow has to warn at its own line, so integer arithmetic is not deferred.
  const ValuePtr checked =
      elementwise(Op::CheckInteger, Type::Integer, elementwise(op, Type::Double, left, right));
  const Matrix result = Matrix::allocate(Type::Integer, checked->shape());
  const bool overflowed = evaluate(*checked, {0, 0, result.view()});
  return {stored(result), overflowed};
}

ValuePtr with_sign(Op op, const ValuePtr& x) {
  if (x->type() == Type::Double) {
    return op == Op::Add ? x : elementwise(Op::Negate, Type::Double, x);
  }
  // R's integers are symmetric, so this cannot overflow; and unlike Negate it makes no -0.
  return elementwise(op, Type::Integer, constant(Type::Integer, x->shape(), 0), x);
}

}  // namespace gpumat
