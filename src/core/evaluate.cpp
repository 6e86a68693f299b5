#include "core/evaluate.h"

#include <algorithm>

#include "core/fusion.h"
#include "core/runtime.h"

namespace gpumat {
namespace {

// Thinner matrices would leave most of a transposing tile empty.
constexpr Index kMinTiledExtent = 16;

// A pass in which nothing depends on where the columns break runs as one long column, which keeps
// every lane busy whatever the shape.
void flatten(Program& program, Target& target) {
  const Shape shape = target.out.shape;
  const bool continuous = std::all_of(
      program.inputs, program.inputs + program.input_count,
      [&](const Input& input) { return input.col_stride == input.row_stride * shape.rows; });
  if (!continuous || !target.out.contiguous()) return;
  target = {target.row + target.col * shape.rows, 0, target.out};
  target.out.shape = {shape.size(), 1};
  target.out.ld = shape.size();
}

bool is_plain_transpose(const Program& program, const View& out) {
  const Input& input = program.inputs[0];
  return program.length == 1 && input.col_stride == 1 && input.row_stride > 1 &&
         input.period == 0 && input.type == out.type &&
         std::min(out.shape.rows, out.shape.cols) >= kMinTiledExtent;
}

bool run(Program program, Target target) {
  if (target.out.shape.empty()) return false;
  if (is_plain_transpose(program, target.out)) {
    const Input& input = program.inputs[0];
    const View whole{const_cast<void*>(input.data), input.type, {}, input.row_stride};
    backend().transpose(whole.block({target.col, target.row, target.out.shape.transposed()}),
                        target.out);
    return false;
  }
  flatten(program, target);
  return backend().evaluate(program, target);
}

}  // namespace

bool evaluate(Value& x, const Target& target) { return run(compile(x), target); }

Matrix store(Value& x) {
  if (const auto* matrix = x.as<Matrix>()) return *matrix;
  Matrix result = Matrix::allocate(x.type(), x.shape());
  store_in(x, result);
  return result;
}

void try_store(Value& x) {
  if (x.as<Matrix>() != nullptr) return;
  if (const auto result = Matrix::try_allocate(x.type(), x.shape())) store_in(x, *result);
}

void store_in(Value& x, const Matrix& result) {
  evaluate(x, {0, 0, result.view()});
  x.become(result);
}

Matrix scratch_copy(Value& x, Shape corner) {
  Matrix result = Matrix::allocate(Type::Double, corner);
  evaluate(x, {0, 0, result.view()});
  return result;
}

BlasOperand blas_operand(const ValuePtr& x) {
  if (const auto* inner = x->as<Transposed>()) {
    return {blas_operand(ValuePtr(inner->source)).matrix, true};
  }
  return {x->type() == Type::Double ? store(*x) : scratch_copy(*x, x->shape()), false};
}

void fill(const View& to, double number) {
  run(copying({nullptr, number, 0, 0, 0, to.type}), {0, 0, to});
}

void copy(const Oriented& from, const View& to) { run(copying(input_for(from)), {0, 0, to}); }

}  // namespace gpumat
