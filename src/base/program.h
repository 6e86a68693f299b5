#pragma once

// A fused element-wise expression, for a machine with one accumulator. It is plain data, small
// enough to be a kernel's argument.

#include "base/types.h"

namespace gpumat {

enum class Op : std::uint8_t {
  Load,  // accumulator = argument
  Save,  // temporary = accumulator
  Add,
  Subtract,
  Multiply,
  Divide,
  Negate,
  CheckInteger,  // what no R integer can hold becomes NA, and is reported
};

enum class Source : std::uint8_t { None, Input, Temporary };

struct Instruction {
  Op op;
  Source source;       // of the argument
  std::uint8_t index;  // of the input or temporary
  bool reversed;       // the argument is the left operand, not the right
};

// Element (i, j) is data[i * row_stride + j * col_stride]; strides express transposes and
// broadcasts. A positive period wraps that offset, which is R's recycling.
struct Input {
  const void* data;  // null for a constant
  double constant;
  Index row_stride;
  Index col_stride;
  Index period;
  Type type;
};

struct Program {
  static constexpr int kMaxInputs = 16;
  static constexpr int kMaxSteps = 24;
  // The larger operand is computed first, so each further temporary takes twice the inputs.
  static constexpr int kMaxTemporaries = 4;
  static_assert(kMaxInputs <= 1 << kMaxTemporaries);

  Input inputs[kMaxInputs];
  Instruction code[kMaxSteps + 2 * kMaxInputs];  // an input may add a Load and a Save
  int input_count = 0;
  int length = 0;
  int temporaries = 0;
  bool checks_integers = false;
};

// What a pass computes: the elements from (row, col) on that fill `out`.
struct Target {
  Index row;
  Index col;
  View out;
};

}  // namespace gpumat
