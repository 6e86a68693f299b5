#pragma once

#include "core/value.h"

namespace gpumat {

struct Arithmetic {
  ValuePtr value;
  bool overflowed;  // some integer result became NA
};

// Add, Subtract, Multiply or Divide on operands of one shape, with R's result type.
Arithmetic arithmetic(Op op, const ValuePtr& left, const ValuePtr& right);

// Unary minus (Subtract) or plus (Add).
ValuePtr with_sign(Op op, const ValuePtr& x);

}  // namespace gpumat
