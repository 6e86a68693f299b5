#pragma once

// R's rules for one element. Every type is computed as a double, which holds any integer exactly.

#include <climits>
#include <cmath>
#include <cstring>

#include "base/types.h"

namespace gpumat::scalar {

constexpr int kIntegerNa = INT_MIN;

GPUMAT_SHARED double na() {
  const std::uint64_t bits = 0x7FF00000000007A2;
  double number = 0;
  memcpy(&number, &bits, sizeof number);
  return number;
}

GPUMAT_SHARED bool is_nan(double x) { return x != x; }

GPUMAT_SHARED double to_double(double x) { return x; }
GPUMAT_SHARED double to_double(int x) { return x == kIntegerNa ? na() : x; }

GPUMAT_SHARED void assign(double& target, double x) { target = x; }
GPUMAT_SHARED void assign(int& target, double x) {
  target = is_nan(x) ? kIntegerNa : static_cast<int>(x);
}

// R leaves it to the processor whether NA or NaN wins when they meet. x86 keeps the left operand,
// so the GPU is made to as well; on a CPU the test would only stop the compiler from vectorising.
GPUMAT_SHARED double left_if_missing([[maybe_unused]] double left, double result) {
#ifdef __CUDA_ARCH__
  if (is_nan(left)) return left;
#endif
  return result;
}

GPUMAT_SHARED bool overflows_integer(double x) { return fabs(x) > INT_MAX; }

}  // namespace gpumat::scalar
