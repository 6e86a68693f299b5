#pragma once

// Armadillo's typed BLAS and LAPACK layer is used in place of arma::Mat, which has no leading
// dimension and would copy every padded matrix.

#include <RcppArmadillo.h>

#include "base/types.h"

namespace gpumat {

using arma::blas_int;

// A view as Fortran takes it. R's dimensions are ints, so they fit.
struct Fortran {
  explicit Fortran(const View& view, bool transposed = false)
      : data(view.doubles()),
        rows(static_cast<blas_int>(view.shape.rows)),
        cols(static_cast<blas_int>(view.shape.cols)),
        ld(static_cast<blas_int>(view.ld)),
        trans(transposed ? 'T' : 'N') {}
  explicit Fortran(const Oriented& matrix) : Fortran(matrix.view, matrix.transposed) {}

  double* data;
  blas_int rows;
  blas_int cols;
  blas_int ld;
  char trans;
};

}  // namespace gpumat
