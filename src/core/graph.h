#pragma once

// Builds deferred values. To keep the graph bounded, a builder may compute its operands or its
// result at once, and so may collect garbage or throw OutOfMemory.

#include "core/value.h"

namespace gpumat {

ValuePtr constant(Type type, Shape shape, double number);
ValuePtr transposed(const ValuePtr& x);

// The same elements, in column-major order, under a shape of the same size.
ValuePtr reshaped(const ValuePtr& x, Shape shape);
// The elements of x, repeated to fill a shape that is at least as large.
ValuePtr recycled(const ValuePtr& x, Shape shape);

// Operands have the same shape. `right` is null for a unary operation.
ValuePtr elementwise(Op op, Type type, const ValuePtr& left, const ValuePtr& right = nullptr);

}  // namespace gpumat
