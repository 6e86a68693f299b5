// Entry points for QR factorisations. R has checked the shapes, none of which is empty. NULL means
// a case that is left to base R, such as a matrix or a result that is not finite.

#include <cmath>
#include <string_view>
#include <vector>

#include "core/evaluate.h"
#include "core/graph.h"
#include "ops/apply_q.h"
#include "ops/formulas.h"
#include "ops/kappa.h"
#include "ops/qr.h"
#include "ops/reduce.h"
#include "r_guard.h"
#include "r_object.h"

using namespace gpumat;
using namespace gpumat::r;

namespace {

// From an R list of the factors, the qraux of the reflectors to use, and whether it is LAPACK's.
CompactQr compact_of(SEXP parts) {
  const bool is_lapack = Rf_asLogical(VECTOR_ELT(parts, 2)) == TRUE;
  CompactQr qr{store(*converted(value_of(VECTOR_ELT(parts, 0)), Type::Double)),
               Rcpp::as<std::vector<double>>(VECTOR_ELT(parts, 1)),
               is_lapack ? QrForm::Lapack : QrForm::Linpack};
  // LINPACK has no reflector for the last row, and keeps a norm in its place.
  if (!is_lapack && qr.count() == qr.factors.shape().rows) qr.qraux.back() = 0;
  return qr;
}

bool is_answer(const ValuePtr& x) {
  return x && std::isfinite(reduce_all(x, {{Statistic::Sum}, 1, false})[0]);
}

ValuePtr applied(const CompactQr& qr, const ValuePtr& y, std::string_view job) {
  if (job == "fitted") return fitted_values(qr, y);
  if (job == "resid") return residuals(qr, y);
  if (job == "upper") return q_times_upper(qr, y);
  return q_times(qr, y, job == "qty");
}

}  // namespace

// Base R's list. With LINPACK, the factors have the attributes of x.
// [[Rcpp::export(rng = false)]]
SEXP cpp_qr(SEXP x, double tol, bool lapack) {
  return guarded([&]() -> SEXP {
    const auto qr = lapack ? lapack_qr(value_of(x)) : linpack_qr(value_of(x), tol);
    if (!qr) return R_NilValue;
    const ValuePtr value = stored(qr->compact.factors);
    const Rcpp::RObject factors(lapack ? new_gpu_matrix(value) : new_like(x, value));
    return Rcpp::List::create(
        Rcpp::Named("qr") = factors, Rcpp::Named("rank") = static_cast<int>(qr->rank),
        Rcpp::Named("qraux") = qr->compact.qraux, Rcpp::Named("pivot") = qr->pivot);
  });
}

// `job` is "qy", "qty", "fitted", "resid", or "upper" for "qy" with zeros below y's diagonal. The
// result has the attributes of y.
// [[Rcpp::export(rng = false)]]
SEXP cpp_qr_apply(SEXP parts, SEXP y, SEXP job) {
  return guarded([&] {
    const ValuePtr result = applied(compact_of(parts), value_of(y), text_of(job));
    return is_answer(result) ? new_like(y, result) : R_NilValue;
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_qr_coef(SEXP parts, SEXP y) {
  return guarded([&] {
    const ValuePtr result = coefficients(compact_of(parts), value_of(y));
    return is_answer(result) ? new_gpu_matrix(result) : R_NilValue;
  });
}

// With zeros below the diagonal, and the attributes of x.
// [[Rcpp::export(rng = false)]]
SEXP cpp_upper_part(SEXP x) {
  return guarded([&] { return new_like(x, upper_part(value_of(x))); });
}

// Ones on the diagonal and zeros elsewhere, which take no memory until they are used.
// [[Rcpp::export(rng = false)]]
SEXP cpp_unit_diagonal(int rows, int cols) {
  return guarded([&] {
    return new_gpu_matrix(converted(row_to_column(Op::Equal, {rows, cols}), Type::Double));
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_linpack_condition(SEXP x, bool upper) {
  return guarded([&] {
    const auto condition = linpack_condition(value_of(x), upper ? Part::Upper : Part::Lower);
    return condition ? Rf_ScalarReal(*condition) : R_NilValue;
  });
}
