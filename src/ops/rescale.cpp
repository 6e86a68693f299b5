#include "ops/rescale.h"

#include "backend/backend.h"
#include "core/graph.h"
#include "core/transfer.h"
#include "ops/reduce.h"

namespace gpumat {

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

ValuePtr constant_rows(const std::vector<double>& numbers, Index cols) {
  const auto rows = static_cast<Index>(numbers.size());
  return recycled(upload(numbers.data(), Type::Double, {rows, 1}), {rows, cols});
}

ValuePtr scaled_rows(const ValuePtr& x, const std::vector<double>& factors) {
  return elementwise(Op::Multiply, Type::Double, x, constant_rows(factors, x->shape().cols));
}

ValuePtr scaled_columns(const ValuePtr& x, const std::vector<double>& factors) {
  return elementwise(Op::Multiply, Type::Double, x,
                     transposed(constant_rows(factors, x->shape().rows)));
}

ValuePtr row_to_column(Op relation, Shape shape) {
  return elementwise(relation, Type::Logical, ramp(Type::Double, shape, {0, 1, 0}),
                     ramp(Type::Double, shape, {0, 0, 1}));
}

ValuePtr spliced(const ValuePtr& lower, const ValuePtr& upper) {
  return chosen(Type::Double, row_to_column(Op::LessEqual, upper->shape()), upper, lower);
}

ValuePtr upper_part(const ValuePtr& x) { return spliced(constant(Type::Double, x->shape(), 0), x); }

}  // namespace gpumat
