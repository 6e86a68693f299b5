#include "ops/sort.h"

#include "core/evaluate.h"
#include "core/graph.h"
#include "core/runtime.h"
#include "ops/reduce.h"
#include "ops/subset.h"

namespace gpumat {
namespace {

ValuePtr negated_if(bool wanted, const ValuePtr& x) {
  return wanted ? elementwise(Op::Negate, Type::Double, x) : x;
}

// Doubles that rise in the order wanted, with one kind of NaN.
Matrix rising_keys(const SortKey& key) {
  const ValuePtr& x = key.value;
  return packed(chosen(Type::Double, elementwise(Op::IsNa, Type::Logical, x),
                       constant(Type::Double, x->shape(), scalar::nan()),
                       negated_if(key.decreasing, x)));
}

void sort(const Labelled& from, const Labelled& to) {
  const Memory workspace = pool().allocate(static_cast<double>(backend().sort_workspace(from)));
  backend().sort(from, to, workspace.get());
}

}  // namespace

ValuePtr sorted(const SortKey& key) {
  const Matrix keys = rising_keys(key);
  const Reduction counting{{Statistic::Count}, 1, true};
  const auto present = static_cast<Index>(reduce_all(stored(keys), counting)[0]);
  const Matrix result = Matrix::allocate(Type::Double, keys.shape());
  sort({keys.view(), {}}, {result.view(), {}});
  const ValuePtr rising = sliced(stored(result), {0, 0, {present, 1}});
  return converted(negated_if(key.decreasing, rising), key.value->type());
}

// The sort is stable, so sorting by each key in turn, from the last, orders by all of them.
ValuePtr order(const std::vector<SortKey>& keys) {
  const Shape column{keys.front().value->shape().size(), 1};
  Matrix labels = store(*ramp(Type::Integer, column, {1, 1, 0}));
  for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
    Matrix rising = rising_keys(*key);
    if (key != keys.rbegin())
      rising = store(*extract(stored(rising), {{column.rows, 0, 1, labels}, {}}));
    const Matrix sorted_keys = Matrix::allocate(Type::Double, column);
    const Matrix sorted_labels = Matrix::allocate(Type::Integer, column);
    sort({rising.view(), labels.view()}, {sorted_keys.view(), sorted_labels.view()});
    labels = sorted_labels;
  }
  return stored(labels, {1, static_cast<double>(column.rows)});
}

}  // namespace gpumat
