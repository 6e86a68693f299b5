#include "core/graph.h"

#include <algorithm>

#include "core/evaluate.h"
#include "core/runtime.h"

namespace gpumat {
namespace {

// Running a recipe a second time is cheaper than keeping every intermediate; a third suggests a
// loop that would go on rerunning it.
void store_if_reused(const ValuePtr& x) {
  if (x && x->has_run()) store(*x);
}

Cost combined_cost(const ValuePtr& left, const ValuePtr& right) {
  const Cost& a = left->cost();
  const Cost b = right ? right->cost() : Cost{0, 0, 0};
  return {a.inputs + b.inputs, a.steps + b.steps + 1, a.bytes_held + b.bytes_held};
}

bool fits_a_program(const Cost& cost) {
  return cost.inputs <= Program::kMaxInputs && cost.steps <= Program::kMaxSteps;
}

// A recipe keeps its inputs alive. `s <- s + a %*% b` must not run out of memory where computing
// each step at once would not.
bool holds_too_much(const Value& x) {
  const std::size_t own = x.shape().size() * element_bytes(x.type());
  return x.cost().bytes_held > std::max(own + own / 8, pool().room() / 8);
}

}  // namespace

ValuePtr constant(Type type, Shape shape, double number) {
  return std::make_shared<Value>(type, shape, Constant{number}, Cost{});
}

ValuePtr transposed(const ValuePtr& x) {
  if (const auto* inner = x->as<Transposed>()) return inner->source;
  store_if_reused(x);
  return std::make_shared<Value>(x->type(), x->shape().transposed(), Transposed{x}, x->cost());
}

ValuePtr reshaped(const ValuePtr& x, Shape shape) {
  if (x->shape() == shape) return x;
  if (x->as<Matrix>() == nullptr || !x->as<Matrix>()->view().contiguous()) {
    const Matrix packed = Matrix::allocate(x->type(), {shape.size(), 1}).reshaped(x->shape());
    evaluate(*x, {0, 0, packed.view()});
    return stored(packed.reshaped(shape));
  }
  return stored(x->as<Matrix>()->reshaped(shape));
}

ValuePtr recycled(const ValuePtr& x, Shape shape) {
  const Index length = x->shape().size();
  if (length == shape.size()) return reshaped(x, shape);
  const ValuePtr column = reshaped(x, {length, 1});
  store(*column);
  return std::make_shared<Value>(x->type(), shape, Recycled{column}, column->cost());
}

ValuePtr elementwise(Op op, Type type, const ValuePtr& left, const ValuePtr& right) {
  store_if_reused(left);
  store_if_reused(right);
  while (!fits_a_program(combined_cost(left, right))) {
    store(right && right->cost().steps > left->cost().steps ? *right : *left);
  }
  auto result = std::make_shared<Value>(type, left->shape(), Elementwise{op, left, right},
                                        combined_cost(left, right));
  // An integer check is left to its caller, who needs the outcome.
  if (op != Op::CheckInteger && holds_too_much(*result)) store(*result);
  return result;
}

}  // namespace gpumat
