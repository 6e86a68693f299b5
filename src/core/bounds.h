#pragma once

// What is known of a value's elements without looking at them. An operation that could warn can be
// deferred when its operands' bounds show that it will not.

#include "base/program.h"

namespace gpumat {

// Every element that is not missing lies from low to high.
struct Bounds {
  double low;
  double high;

  bool within(Bounds outer) const { return low >= outer.low && high <= outer.high; }
};

Bounds bounds_of(Type type);
Bounds bounds_of(double number);
// A unary operation ignores `right`.
Bounds bounds_after(Op op, Bounds left, Bounds right);

}  // namespace gpumat
