#include "core/fusion.h"

#include <algorithm>
#include <utility>

namespace gpumat {
namespace {

// A value, read transposed or not. Transposes sink to the inputs, where they only swap strides.
struct Term {
  Value* value;
  bool transposed;
};

Term term_for(Value& x, bool transposed) {
  if (const auto* inner = x.as<Transposed>()) return term_for(*inner->source, !transposed);
  return {&x, transposed};
}

bool is_input(const Term& term) { return term.value->as<Elementwise>() == nullptr; }

Input recycling(const View& column, Index rows) {
  const Index length = column.shape.rows;
  if (length == 1) return {column.data, 0, 0, 0, 0, column.type};
  if (length == rows) return {column.data, 0, 1, 0, 0, column.type};
  return {column.data, 0, 1, rows, length, column.type};
}

Input untransposed_input(const Value& x) {
  if (const auto* matrix = x.as<Matrix>()) return input_for({matrix->view()});
  if (const auto* vector = x.as<Recycled>()) {
    return recycling(vector->source->as<Matrix>()->view(), x.shape().rows);
  }
  return {nullptr, x.as<Constant>()->number, 0, 0, 0, x.type()};
}

class Compiler {
 public:
  // Leaves the term in the accumulator, using temporaries from `depth` up.
  void emit(const Term& term, std::uint8_t depth) {
    if (is_input(term)) {
      append(Op::Load, Source::Input, add_input(term));
      return;
    }
    term.value->mark_run();
    const Elementwise& step = *term.value->as<Elementwise>();
    Term first = term_for(*step.left, term.transposed);
    if (!step.right) {
      emit(first, depth);
      append(step.op);
      program_.checks_integers |= step.op == Op::CheckInteger;
      return;
    }

    Term second = term_for(*step.right, term.transposed);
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
    if (term.transposed) std::swap(input.row_stride, input.col_stride);
    program_.inputs[program_.input_count] = input;
    return program_.input_count++;
  }

  Program program_{};
};

}  // namespace

Program compile(Value& x) {
  Compiler compiler;
  compiler.emit(term_for(x, false), 0);
  return compiler.program();
}

Input input_for(const Oriented& matrix) {
  return {matrix.view.data, 0, matrix.row_stride(), matrix.col_stride(), 0, matrix.view.type};
}

Program copying(const Input& input) {
  Program program{};
  program.inputs[program.input_count++] = input;
  program.code[program.length++] = {Op::Load, Source::Input, 0, false};
  return program;
}

}  // namespace gpumat
