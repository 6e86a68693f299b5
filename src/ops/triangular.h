#pragma once

#include "backend/backend.h"
#include "core/evaluate.h"

namespace gpumat {

// One triangle of the leading block of a value, ready for the back end.
class TriangularMatrix {
 public:
  TriangularMatrix(const ValuePtr& x, Index order, Part part);

  const Triangle& triangle() const { return triangle_; }
  bool is_finite() const;

 private:
  BlasOperand operand_;
  Triangle triangle_;
};

// The position, counting from one, of the first zero on the diagonal; zero if there is none.
Index first_zero(const View& a);
// Throws the error of backsolve() if there is one.
void check_diagonal(const View& a);

// b = inverse(a) b, where neither is empty. For b inverse(a), flip both.
void substitute(const Triangle& a, const Oriented& b);

// With zeros in the other triangle. Each column solves its system to rounding.
Matrix inverse_of(const Triangle& a);

// Solves with the leading block of `a` and as many rows of `b`. Throws if the triangle is singular;
// null if it is not finite (see finite.h).
ValuePtr triangular_solve(const ValuePtr& a, const ValuePtr& b, Index order, Part part,
                          bool transposed);

}  // namespace gpumat
