#include "core/graph.h"

#include "core/evaluate.h"
#include "core/recipes.h"
#include "core/runtime.h"

namespace gpumat {
namespace {

// Running a recipe a second time is cheaper than keeping every intermediate; a third suggests a
// loop that would go on rerunning it.
void store_if_reused(const ValuePtr& x) {
  if (!x) return;
  const auto* turned = x->as<Transposed>();
  if ((turned != nullptr ? turned->source : x)->has_run()) store(*x);
}

Cost combined_cost(const ValuePtr& left, const ValuePtr& right) {
  const Cost& a = left->cost();
  const Cost b = right ? right->cost() : Cost{0, 0, 0};
  return {a.inputs + b.inputs, a.steps + b.steps + 1, a.bytes_held + b.bytes_held};
}

bool fits_a_program(const Cost& cost) {
  return cost.inputs <= Program::kMaxInputs && cost.steps <= Program::kMaxSteps;
}

// Waiting for the pool to fill would make a loop of `s <- s + a %*% b` collect over and over.
void limit_memory_held(const ValuePtr& x) {
  const double held = x->cost().bytes_held;
  if (held <= 1.125 * bytes_of(x->type(), x->shape())) return;
  if (held > static_cast<double>(pool().room()) / 8) {
    store(*x);
  } else {
    track_recipe(x);
  }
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
  if (op != Op::CheckInteger) limit_memory_held(result);
  return result;
}

}  // namespace gpumat
