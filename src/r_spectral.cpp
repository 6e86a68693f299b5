// Entry points for singular values, eigenvalues and pivoted Cholesky. R has checked the arguments.
// NULL means a matrix that is not finite.

#include <cmath>
#include <vector>

#include "backend/spectral.h"
#include "core/evaluate.h"
#include "core/runtime.h"
#include "ops/eigen.h"
#include "ops/pivoted_cholesky.h"
#include "ops/svd.h"
#include "r_guard.h"
#include "r_object.h"

using namespace gpumat;
using namespace gpumat::r;

using Rcpp::Named;

// [[Rcpp::export(rng = false)]]
SEXP cpp_svd(SEXP x, int nu, int nv) {
  return guarded([&]() -> SEXP {
    const auto result = svd(value_of(x), nu, nv);
    if (!result) return R_NilValue;
    const Rcpp::RObject d(new_plain_vector(result->d));
    const Rcpp::RObject u(new_gpu_matrix(result->u));
    const Rcpp::RObject v(new_gpu_matrix(result->v));
    return Rcpp::List::create(Named("d") = d, Named("u") = u, Named("v") = v,
                              Named("by_polar") = result->by_polar);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_spectral_norm(SEXP x) {
  return guarded([&] {
    const auto norm = largest_singular_value(value_of(x));
    return norm ? Rf_ScalarReal(*norm) : R_NilValue;
  });
}

// Exactly so, and of a square matrix.
// [[Rcpp::export(rng = false)]]
SEXP cpp_is_symmetric(SEXP x) {
  return guarded([&] {
    const BlasOperand a = blas_operand(value_of(x));
    return Rf_ScalarLogical(static_cast<int>(backend().is_symmetric(a.matrix.view())));
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_has_general_eigen() {
  return guarded(
      [] { return Rf_ScalarLogical(static_cast<int>(backend().spectral().has_geev())); });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_eigen(SEXP x, bool symmetric, bool wants_vectors) {
  return guarded([&]() -> SEXP {
    const auto result = (symmetric ? symmetric_eigen : general_eigen)(value_of(x), wants_vectors);
    if (!result) return R_NilValue;
    const Rcpp::RObject values(new_plain_vector(result->values));
    const Rcpp::RObject vectors(new_gpu_matrix(result->vectors));
    return Rcpp::List::create(Named("values") = values, Named("vectors") = vectors);
  });
}

// The vectors of the given values, counted from one, from an ordinary matrix in LAPACK's form. Two
// of its columns hold the real and imaginary parts for the first of a conjugate pair, whose value
// has the positive imaginary part.
// [[Rcpp::export(rng = false)]]
SEXP cpp_complex_vectors(const Rcpp::NumericMatrix& packed, const std::vector<double>& imaginary,
                         const std::vector<int>& wanted) {
  Rcpp::ComplexMatrix vectors = Rcpp::no_init(packed.nrow(), packed.ncol());
  Rcomplex* to = vectors.begin();
  for (const int value : wanted) {
    const double part = imaginary[value - 1];
    const double* real = &packed(0, part < 0 ? value - 2 : value - 1);
    for (int row = 0; row < packed.nrow(); ++row, ++to) {
      to->r = real[row];
      to->i = part == 0 ? 0 : std::copysign(1.0, part) * real[row + R_xlen_t{packed.nrow()}];
    }
  }
  return vectors;
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_pivoted_chol(SEXP a, double tol) {
  return guarded([&]() -> SEXP {
    const auto result = pivoted_cholesky(value_of(a), tol);
    if (!result) return R_NilValue;
    const Rcpp::RObject factor(new_like(a, result->factor));
    return Rcpp::List::create(Named("factor") = factor, Named("pivot") = result->pivots,
                              Named("rank") = static_cast<int>(result->rank));
  });
}
