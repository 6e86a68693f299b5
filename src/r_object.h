#pragma once

// gpuMatrix objects and their plain counterparts, as attributes around a vector.

#include <Rcpp.h>

#include <string_view>

#include "core/value.h"

namespace gpumat::r {

// Shorter vectors are usually read at once, and cost little to send back.
constexpr Index kMinDeviceVector = 128;

// A gpuMatrix or a classless vector, of a type that the device holds. Anything else is left to base
// R. Some base functions leave the class on what is no longer a numeric matrix.
bool is_operand(SEXP x);

// The dimensions of a matrix; any other vector is one column.
Shape shape_of(SEXP x);

inline bool is_matrix(SEXP x) { return Rf_isMatrix(x) == TRUE; }

// The names of the rows (margin 0) or columns of a matrix.
inline SEXP names_along(SEXP matrix, int margin) {
  SEXP dimnames = Rf_getAttrib(matrix, R_DimNamesSymbol);
  return dimnames == R_NilValue ? R_NilValue : VECTOR_ELT(dimnames, margin);
}

// The elements of an operand under its own shape. Uploads them if need be.
ValuePtr value_of(SEXP x);
// The same, where the shape does not matter.
ValuePtr elements_of(SEXP x);
// The elements of an operand that has some, recycled to fill a shape.
ValuePtr recycled_value(SEXP x, Shape shape);

inline std::string_view text_of(SEXP string) { return CHAR(STRING_ELT(string, 0)); }

// None of the results is protected.

// These three change a new vector x in place, and return it.
SEXP with_attributes_of(SEXP source, SEXP x);
SEXP with_class(SEXP x);
SEXP without_class(SEXP x);

// A gpuMatrix with no attributes besides its dimensions; NULL for a null value.
SEXP new_gpu_matrix(const ValuePtr& value);

// A vector with no attributes but its names: on the device if it is long, else an ordinary one.
SEXP new_plain_vector(const ValuePtr& value, SEXP names = R_NilValue);

// An object with the attributes of x: a gpuMatrix if x is a matrix, and otherwise with no class.
SEXP new_like(SEXP x, const ValuePtr& value);

}  // namespace gpumat::r
