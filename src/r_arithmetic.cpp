// Base R's rules for + - * /. They are in C++, like those for products, because in R they would
// take several times as long as a small operation.

#include "base/error.h"
#include "core/graph.h"
#include "ops/arithmetic.h"
#include "r_altrep.h"
#include "r_guard.h"
#include "r_object.h"

using namespace gpumat;
using namespace gpumat::r;

namespace {

Op op_named(SEXP name) {
  switch (CHAR(STRING_ELT(name, 0))[0]) {
    case '+':
      return Op::Add;
    case '-':
      return Op::Subtract;
    case '*':
      return Op::Multiply;
    default:
      return Op::Divide;
  }
}

bool is_plain_operand(SEXP x) {
  return is_operand(x) && Rf_getAttrib(x, R_TspSymbol) == R_NilValue;
}

// With a longer vector, or an empty one, the result is an error or not a matrix.
bool recycles_into(SEXP x, Shape shape) {
  const Index length = Rf_xlength(x);
  return Rf_isArray(x) == TRUE || (length >= 1 && length <= shape.size());
}

ValuePtr operand(SEXP x, Shape shape) {
  if (is_matrix(x)) return device_value(x, shape);
  const Index length = Rf_xlength(x);
  if (length == 1 && !resident_value(x)) return constant(type_of(x), shape, Rf_asReal(x));
  if (length == shape.size()) return device_value(x, shape);
  return recycled(device_value(x, {length, 1}), shape);
}

void copy_attribute(SEXP from, SEXP to, SEXP name) {
  SEXP value = Rf_getAttrib(from, name);
  if (value != R_NilValue) Rf_setAttrib(to, name, value);
}

// Called for the right operand and then the left, whose attributes win.
void inherit_attributes(SEXP from, SEXP to) {
  if (Rf_xlength(from) == Rf_xlength(to)) Rf_copyMostAttrib(from, to);
}

SEXP first_attribute(SEXP x, SEXP y, SEXP name) {
  SEXP value = Rf_getAttrib(x, name);
  return value != R_NilValue ? value : Rf_getAttrib(y, name);
}

}  // namespace

// NULL leaves the operation to base R.
// [[Rcpp::export(rng = false)]]
SEXP cpp_arithmetic(SEXP name, SEXP x, SEXP y) {
  return guarded([&] {
    if (!is_plain_operand(x) || !is_plain_operand(y)) return R_NilValue;
    if (!is_matrix(x) && !is_matrix(y)) return R_NilValue;
    const Shape shape = shape_of(is_matrix(x) ? x : y);
    if (!recycles_into(x, shape) || !recycles_into(y, shape)) return R_NilValue;
    for (SEXP side : {x, y}) {
      if (Rf_isArray(side) == FALSE) {
        if (shape.size() % Rf_xlength(side) == 0) continue;
        warn("longer object length is not a multiple of shorter object length");
      } else if (!is_matrix(side) || shape_of(side) != shape) {
        throw Error(ErrorKind::Argument, "non-conformable arrays");
      }
    }

    const Arithmetic outcome = arithmetic(op_named(name), operand(x, shape), operand(y, shape));
    if (outcome.overflowed) warn("NAs produced by integer overflow");
    const Rcpp::Shield<SEXP> result(new_device_vector(outcome.value));
    inherit_attributes(y, result);
    inherit_attributes(x, result);
    Rf_setAttrib(result, R_DimSymbol, first_attribute(x, y, R_DimSymbol));
    Rf_setAttrib(result, R_DimNamesSymbol, first_attribute(x, y, R_DimNamesSymbol));
    return with_class(result);
  });
}

// Unary plus and minus. NULL leaves the operation to base R.
// [[Rcpp::export(rng = false)]]
SEXP cpp_sign(SEXP name, SEXP x) {
  return guarded([&] {
    const Op op = op_named(name);
    if (!is_operand(x) || !is_matrix(x) || (op != Op::Add && op != Op::Subtract)) return R_NilValue;
    const Rcpp::Shield<SEXP> result(new_device_vector(with_sign(op, device_value(x, shape_of(x)))));
    if (TYPEOF(x) != LGLSXP) Rf_copyMostAttrib(x, result);
    for (SEXP kept : {R_NamesSymbol, R_DimSymbol, R_DimNamesSymbol})
      copy_attribute(x, result, kept);
    return with_class(result);
  });
}
