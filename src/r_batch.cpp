// The batch_*() functions. Their rules for shapes and dimnames are here, because in R they would
// outlast a small batch. `base` is as base_route() takes it.

#include <algorithm>
#include <cmath>

#include "core/runtime.h"
#include "r_batch_call.h"
#include "r_guard.h"
#include "r_indefinite.h"
#include "r_object.h"

using namespace gpumat;
using namespace gpumat::r;

using Form = BatchCall::Form;
using Rcpp::Named;

namespace {

std::string describe_pages(const BatchArgument& x) {
  return std::string("'") + x.name + "' (" + describe(x.page) + ")";
}

void check_square(const BatchArgument& x) {
  if (x.page.rows != x.page.cols) refuse("the pages of " + describe_pages(x) + " must be square");
}

void check_filled_square(const BatchArgument& x) {
  check_square(x);
  if (x.page.empty()) refuse("the pages of " + describe_pages(x) + " must not be empty");
}

double tolerance_of(SEXP tol) {
  const bool is_one = TYPEOF(tol) != LGLSXP && is_operand(tol) && Rf_xlength(tol) == 1;
  const double number = is_one ? Rf_asReal(tol) : NAN;
  if (!std::isfinite(number)) refuse("'tol' must be one finite number");
  return number;
}

// solve() keeps the names along a margin, but not its label.
Margin unlabelled(const Margin& margin) { return {margin.names}; }

// As in %*%, a vector is a row or a column, whichever conforms.
void promote_vectors(BatchArgument& x, BatchArgument& y, bool transposes_x) {
  if (x.is_vector() && !transposes_x && x.page.rows == y.page.rows) {
    x.page = x.page.transposed();
  } else if (y.is_vector() && y.page.rows != (transposes_x ? x.page.rows : x.page.cols)) {
    const bool fits_as_row = (transposes_x ? x.page.rows : x.page.cols) == 1;
    if (fits_as_row) y.page = y.page.transposed();
  }
}

SEXP multiply(const BatchArgument& x, const BatchArgument* y, bool transposes_x) {
  const BatchArgument& right = y == nullptr ? x : *y;
  const Shape left = transposes_x ? x.page.transposed() : x.page;
  if (left.cols != right.page.rows) {
    refuse("non-conformable arguments: " + describe_pages(x) + " and " + describe_pages(right));
  }
  BatchCall call(x, y);
  call.add_result(Form::Array, {left.rows, right.page.cols});
  batch_product(call.batch(), transposes_x);
  const Margin rows = x.margin(transposes_x ? 1 : 0);
  const Margin cols = right.margin(1);
  const bool has_names = rows.names != R_NilValue || cols.names != R_NilValue;
  return has_names ? call.result(0, rows, cols) : call.result(0);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_batch_solve(SEXP a, SEXP b, bool has_b, SEXP tol, SEXP on_failure, SEXP base) {
  return guarded([&] {
    const double tolerance = tolerance_of(tol);
    const bool tolerates = tolerates_failure(on_failure);
    const BatchArgument left(a, "a");
    check_filled_square(left);
    std::optional<BatchArgument> right;
    if (has_b) right.emplace(b, "b");
    const Shape page = right ? right->page : left.page;
    if (page.cols == 0) refuse("no right-hand side in 'b'");
    if (right && page.rows != left.page.rows) {
      refuse(describe_pages(*right) + " must be compatible with " + describe_pages(left));
    }
    BatchCall call(left, right ? &*right : nullptr);
    call.add_result(right && right->is_vector() ? Form::Columns : Form::Array, page);
    const Failures failures = batch_solve(call.batch(), tolerance, call.base_route(base));
    if (!tolerates) call.check(failures, "singular");
    return call.result(0, unlabelled(left.margin(1)),
                       unlabelled(right ? right->margin(1) : left.margin(0)));
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_batch_chol(SEXP x, SEXP on_failure, SEXP base) {
  return guarded([&] {
    const bool tolerates = tolerates_failure(on_failure);
    const BatchArgument a(x, "x");
    check_filled_square(a);
    BatchCall call(a, nullptr);
    call.add_result(Form::Array, a.page);
    const Failures failures = batch_cholesky(call.batch(), indefinite, call.base_route(base));
    if (!tolerates) call.check(failures, "indefinite");
    return call.result(0, a.margin(0), a.margin(1));
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_batch_backsolve(SEXP r, SEXP x, SEXP upper, SEXP transpose, SEXP on_failure, SEXP base) {
  return guarded([&] {
    const Part part = flag_of(upper, "upper.tri") ? Part::Upper : Part::Lower;
    const bool transposed = flag_of(transpose, "transpose");
    const bool tolerates = tolerates_failure(on_failure);
    const BatchArgument a(r, "r");
    const BatchArgument b(x, "x");
    const Index order = a.page.cols;
    if (order == 0) refuse("the pages of " + describe_pages(a) + " must not be empty");
    if (order > std::min(a.page.rows, b.page.rows)) {
      refuse(describe_pages(a) + " and " + describe_pages(b) +
             " must each have a row for every column of 'r'");
    }
    BatchCall call(a, &b);
    call.add_result(b.is_vector() ? Form::Columns : Form::Array, {order, b.page.cols});
    const Failures failures =
        batch_substitute(call.batch(), part, transposed, call.base_route(base));
    if (!tolerates) call.check(failures, "singular");
    return call.result(0);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_batch_det(SEXP x, SEXP logarithm, SEXP base) {
  return guarded([&]() -> SEXP {
    const bool wants_logarithms = flag_of(logarithm, "logarithm");
    const BatchArgument a(x, "x");
    check_square(a);
    BatchCall call(a, nullptr);
    call.add_result(Form::Numbers, {1, 1});
    if (wants_logarithms) call.add_result(Form::Numbers, {1, 1}, Type::Integer);
    batch_determinant(call.batch(), call.base_route(base));
    if (!wants_logarithms) return call.result(0);
    const Rcpp::Shield<SEXP> modulus(call.result(0));
    const Rcpp::Shield<SEXP> sign(call.result(1));
    return Rcpp::List::create(Named("modulus") = modulus, Named("sign") = sign);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_batch_eigen(SEXP x, SEXP only_values, SEXP on_failure, SEXP base) {
  return guarded([&]() -> SEXP {
    const bool wants_vectors = !flag_of(only_values, "only.values");
    const bool tolerates = tolerates_failure(on_failure);
    const BatchArgument a(x, "x");
    check_filled_square(a);
    BatchCall call(a, nullptr);
    call.add_result(Form::Columns, {a.page.rows, 1});
    if (wants_vectors) call.add_result(Form::Array, a.page);
    const Failures failures = batch_eigen(call.batch(), call.base_route(base));
    if (!tolerates) call.check(failures, "argument");
    const Rcpp::Shield<SEXP> values(call.result(0));
    const Rcpp::Shield<SEXP> vectors(wants_vectors ? call.result(1) : R_NilValue);
    return Rcpp::List::create(Named("values") = values, Named("vectors") = vectors);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_batch_product(SEXP x, SEXP y, bool transposes_x) {
  return guarded([&] {
    BatchArgument left(x, "x");
    // As in crossprod(), the same object twice gives an exactly symmetric result.
    if (transposes_x && (y == R_NilValue || y == x)) return multiply(left, nullptr, true);
    BatchArgument right(y, "y");
    promote_vectors(left, right, transposes_x);
    return multiply(left, &right, transposes_x);
  });
}

// For tests.
// [[Rcpp::export(rng = false)]]
SEXP cpp_batch_routes() {
  return guarded([]() -> SEXP {
    const Index largest = largest_batched_order(backend().batch().largest_order());
    return Rcpp::List::create(Named("largest_order") = static_cast<double>(largest),
                              Named("singly") = static_cast<double>(detours().singly),
                              Named("reviewed") = static_cast<double>(detours().reviewed));
  });
}
