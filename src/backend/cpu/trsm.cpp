// Armadillo has no trsm, and its declarations of BLAS clash with R's own.

#define USE_FC_LEN_T
#include <R_ext/BLAS.h>

#include "backend/cpu/cpu_backend.h"

namespace gpumat {

void CpuBackend::trsm(const Triangle& a, const Oriented& b) {
  const auto rows = static_cast<int>(b.view.shape.rows);
  const auto cols = static_cast<int>(b.view.shape.cols);
  const auto a_ld = static_cast<int>(a.matrix.view.ld);
  const auto b_ld = static_cast<int>(b.view.ld);
  const double one = 1;
  F77_CALL(dtrsm)
  (b.transposed ? "R" : "L", a.part == Part::Lower ? "L" : "U",
   a.matrix.transposed != b.transposed ? "T" : "N", a.unit_diagonal ? "U" : "N", &rows, &cols, &one,
   a.matrix.view.doubles(), &a_ld, b.view.doubles(), &b_ld FCONE FCONE FCONE FCONE);
}

}  // namespace gpumat
