#pragma once

// Shorthand for algorithms that are written as formulas in Double matrices. Element-wise results
// are deferred.

#include <cmath>

#include "core/evaluate.h"
#include "core/graph.h"
#include "ops/product.h"
#include "ops/reduce.h"
#include "ops/steps.h"

namespace gpumat {

inline ValuePtr plus(const ValuePtr& x, const ValuePtr& y) {
  return elementwise(Op::Add, Type::Double, x, y);
}

inline ValuePtr minus(const ValuePtr& x, const ValuePtr& y) {
  return elementwise(Op::Subtract, Type::Double, x, y);
}

inline ValuePtr times(const ValuePtr& x, const ValuePtr& y) {
  return elementwise(Op::Multiply, Type::Double, x, y);
}

inline ValuePtr plus(const ValuePtr& x, double term) {
  return plus(x, constant(Type::Double, x->shape(), term));
}

inline ValuePtr times(const ValuePtr& x, double factor) {
  return factor == 1 ? x : times(x, constant(Type::Double, x->shape(), factor));
}

// Stored, so that its inputs can go.
inline ValuePtr computed(const ValuePtr& x) { return stored(store(*x)); }

inline ValuePtr paced_product(const ValuePtr& left, const ValuePtr& right) {
  pace(2 * static_cast<double>(left->shape().size()) * static_cast<double>(right->shape().cols));
  return product(left, right);
}

// The squares are not scaled.
inline double frobenius_norm(const ValuePtr& x) {
  const ValuePtr squares = elementwise(Op::Square, Type::Double, x);
  return std::sqrt(reduce_all(squares, {{Statistic::Sum}, 1, false})[0]);
}

}  // namespace gpumat
