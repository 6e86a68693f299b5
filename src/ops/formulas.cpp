#include "ops/formulas.h"

#include <cmath>

#include "backend/backend.h"
#include "core/evaluate.h"
#include "core/graph.h"
#include "core/transfer.h"
#include "ops/product.h"
#include "ops/reduce.h"
#include "ops/steps.h"

namespace gpumat {
namespace {

ValuePtr column_of(const std::vector<double>& numbers) {
  return upload(numbers.data(), Type::Double, {static_cast<Index>(numbers.size()), 1});
}

}  // namespace

ValuePtr plus(const ValuePtr& x, const ValuePtr& y) {
  return elementwise(Op::Add, Type::Double, x, y);
}

ValuePtr plus(const ValuePtr& x, double term) {
  return plus(x, constant(Type::Double, x->shape(), term));
}

ValuePtr minus(const ValuePtr& x, const ValuePtr& y) {
  return elementwise(Op::Subtract, Type::Double, x, y);
}

ValuePtr times(const ValuePtr& x, const ValuePtr& y) {
  return elementwise(Op::Multiply, Type::Double, x, y);
}

ValuePtr times(const ValuePtr& x, double factor) {
  return factor == 1 ? x : times(x, constant(Type::Double, x->shape(), factor));
}

ValuePtr divided(const ValuePtr& x, const ValuePtr& y) {
  return elementwise(Op::Divide, Type::Double, x, y);
}

ValuePtr absolute(const ValuePtr& x) { return elementwise(Op::Abs, Type::Double, x); }

ValuePtr squared(const ValuePtr& x) { return elementwise(Op::Square, Type::Double, x); }

ValuePtr in_every_row(const ValuePtr& column, Index rows) {
  return transposed(recycled(column, {column->shape().rows, rows}));
}

ValuePtr scaled_rows(const ValuePtr& x, const std::vector<double>& factors) {
  return times(x, recycled(column_of(factors), x->shape()));
}

ValuePtr scaled_columns(const ValuePtr& x, const std::vector<double>& factors) {
  return times(x, in_every_row(column_of(factors), x->shape().rows));
}

ValuePtr row_to_column(Op relation, Shape shape) {
  return elementwise(relation, Type::Logical, ramp(Type::Double, shape, {0, 1, 0}),
                     ramp(Type::Double, shape, {0, 0, 1}));
}

ValuePtr spliced(const ValuePtr& lower, const ValuePtr& upper) {
  return chosen(Type::Double, row_to_column(Op::LessEqual, upper->shape()), upper, lower);
}

ValuePtr upper_part(const ValuePtr& x) { return spliced(constant(Type::Double, x->shape(), 0), x); }

// The sines of the squares obey no linear recurrence, which a matrix's null space might share.
ValuePtr noise(Shape shape) {
  return elementwise(Op::Sin, Type::Double, squared(ramp(Type::Double, shape, {1, 1, shape.rows})));
}

ValuePtr computed(const ValuePtr& x) { return stored(store(*x)); }

ValuePtr paced_product(const ValuePtr& left, const ValuePtr& right) {
  pace(2 * static_cast<double>(left->shape().size()) * static_cast<double>(right->shape().cols));
  return product(left, right);
}

double frobenius_norm(const ValuePtr& x) {
  return std::sqrt(reduce_all(squared(x), {{Statistic::Sum}, 1, false})[0]);
}

std::vector<double> column_statistics(const ValuePtr& x, Statistic statistic) {
  std::vector<double> results(x->shape().cols);
  const Reduction reduction{{statistic}, 1, false};
  if (results.size() * sizeof(double) <= Backend::kMailboxBytes) {
    reduce_to_host(x, Over::Column, reduction, results.data());
  } else {
    const ValuePtr column = reduce(x, Over::Column, reduction, Type::Double);
    read(*column, {0, 0, column->shape()}, results.data());
  }
  return results;
}

}  // namespace gpumat
