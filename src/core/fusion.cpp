#include "core/fusion.h"

#include <algorithm>
#include <utility>

#include "core/versions.h"

namespace gpumat {
namespace {

// A value, read from its own element (row, col) on, and transposed or not. Slices and transposes
// sink to the inputs, where they only move the offset and swap the strides.
struct Term {
  Value* value;
  Index row;
  Index col;
  bool transposed;

  Term with(const ValuePtr& operand) const {
    return Term{operand.get(), row, col, transposed}.sunk();
  }

  Term sunk() const {
    if (const auto* turned = value->as<Transposed>()) {
      return Term{turned->source.get(), col, row, !transposed}.sunk();
    }
    if (const auto* part = value->as<Sliced>()) {
      return Term{part->source.get(), row + part->row, col + part->col, transposed}.sunk();
    }
    return *this;
  }
};

bool is_input(const Term& term) { return term.value->as<Elementwise>() == nullptr; }

Input recycling(const View& column, Index rows) {
  const Index length = column.shape.rows;
  if (length == 1) return {column.data, 0, 0, 0, 0, 0, column.type};
  if (length == rows) return {column.data, 0, 0, 1, 0, 0, column.type};
  return {column.data, 0, 0, 1, rows, length, column.type};
}

Input untransposed_input(const Value& x) {
  if (const auto* ramp = x.as<Ramp>()) return input_for(*ramp);
  if (const auto* vector = x.as<Recycled>()) {
    return recycling(memory_of(*vector->source), x.shape().rows);
  }
  return input_for({memory_of(x)});
}

class Compiler {
 public:
  explicit Compiler(bool counts_as_run) : counts_as_run_(counts_as_run) {}

  // Leaves the term in the accumulator, using temporaries from `depth` up.
  void emit(const Term& term, std::uint8_t depth) {
    if (is_input(term)) {
      append(Op::Load, Source::Input, add_input(term));
      return;
    }
    if (counts_as_run_) term.value->mark_run();
    const Elementwise& step = *term.value->as<Elementwise>();
    Term first = term.with(step.left);
    if (!step.right) {
      emit(first, depth);
      append(step.op);
      program_.reports |= is_check(step.op);
      return;
    }

    Term second = term.with(step.right);
    const bool swapped = !is_input(second) && (is_input(first) || second.value->cost().inputs >
                                                                      first.value->cost().inputs);
    if (swapped) std::swap(first, second);
    emit(first, depth);
    if (is_input(second)) {
      append(step.op, Source::Input, add_input(second), swapped);
    } else {
      append(Op::Save, Source::None, depth);
      program_.temporaries = std::max(program_.temporaries, depth + 1);
      emit(second, depth + 1);
      append(step.op, Source::Temporary, depth, !swapped);
    }
  }

  const Program& program() const { return program_; }

 private:
  void append(Op op, Source source = Source::None, std::uint8_t index = 0, bool reversed = false) {
    program_.code[program_.length++] = {op, source, index, reversed};
  }

  std::uint8_t add_input(const Term& term) {
    Input input = untransposed_input(*term.value);
    input.offset = term.row * input.row_stride + term.col * input.col_stride;
    if (term.transposed) std::swap(input.row_stride, input.col_stride);
    program_.inputs[program_.input_count] = input;
    return program_.input_count++;
  }

  bool counts_as_run_;
  Program program_{};
};

}  // namespace

Program compile(Value& x, const Window& window) {
  Compiler compiler(2 * window.shape.size() >= x.shape().size());
  compiler.emit(Term{&x, window.row, window.col, false}.sunk(), 0);
  return compiler.program();
}

Input input_for(const Oriented& matrix) {
  return {matrix.view.data, 0, 0, matrix.row_stride(), matrix.col_stride(), 0, matrix.view.type};
}

Input input_for(const Ramp& ramp) {
  return {nullptr, ramp.start, 0, ramp.row_step, ramp.col_step, 0, Type::Double};
}

Program copying(const Input& input) {
  Program program{};
  program.inputs[program.input_count++] = input;
  program.code[program.length++] = {Op::Load, Source::Input, 0, false};
  return program;
}

}  // namespace gpumat
