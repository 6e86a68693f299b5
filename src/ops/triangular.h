#pragma once

#include "backend/backend.h"
#include "core/evaluate.h"

namespace gpumat {

// One triangle of the leading block of a value, ready for the back end.
class TriangularMatrix {
 public:
  TriangularMatrix(const ValuePtr& x, Index order, Part part);

  // The rows and columns from `first` on.
  Triangle trailing(Index first, bool transposed) const;

  // The position, counting from one, of the first zero on the diagonal; zero if there is none.
  Index first_zero() const;
  bool is_finite() const;

 private:
  BlasOperand operand_;
  View leading_;
  Part stored_part_;
};

// Solves with the leading block of `a` and as many rows of `b`. Throws if the triangle is singular;
// null if it is not finite (see finite.h).
ValuePtr triangular_solve(const ValuePtr& a, const ValuePtr& b, Index order, Part part,
                          bool transposed);

}  // namespace gpumat
