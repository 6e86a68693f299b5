#pragma once

// The LU factorisation, with partial pivoting, of a square matrix that is finite and not empty.

#include "backend/backend.h"
#include "core/value.h"

namespace gpumat {

struct Lu {
  Matrix factors;
  Matrix pivots;  // as Backend::getrf() has them

  Triangle lower() const { return {{factors.view()}, Part::Lower, true}; }
  Triangle upper() const { return {{factors.view()}, Part::Upper, false}; }
};

// Overwrites the matrix.
Lu factorise(Matrix a);

struct Determinant {
  double modulus;
  int sign;
};

Determinant determinant(const Lu& lu, bool logarithm);

}  // namespace gpumat
