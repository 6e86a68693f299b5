// cbind() and rbind(). `margin` is the one that the pieces share: 0 for cbind().

#include <algorithm>
#include <vector>

#include "ops/subset.h"
#include "r_altrep.h"
#include "r_guard.h"
#include "r_object.h"

using namespace gpumat;
using namespace gpumat::r;

namespace {

Index extent_along(Shape shape, int margin) { return margin == 0 ? shape.rows : shape.cols; }

SEXP names_along(SEXP matrix, int margin) {
  SEXP dimnames = Rf_getAttrib(matrix, R_DimNamesSymbol);
  return dimnames == R_NilValue ? R_NilValue : VECTOR_ELT(dimnames, margin);
}

// A vector makes one row or column, which its argument's label names.
struct Piece {
  SEXP object;
  SEXP label;

  // Otherwise base R has an error, a warning or names to give.
  bool fits_plainly(int margin, Index extent) const {
    if (is_matrix(object)) return extent_along(shape_of(object), margin) == extent;
    return extent % Rf_xlength(object) == 0 && Rf_getAttrib(object, R_NamesSymbol) == R_NilValue;
  }
  SEXP names(int margin) const {
    return is_matrix(object) ? names_along(object, margin) : R_NilValue;
  }
};

SEXP first_names(const std::vector<Piece>& pieces, int margin) {
  for (const Piece& piece : pieces) {
    if (piece.names(margin) != R_NilValue) return piece.names(margin);
  }
  return R_NilValue;
}

SEXP joined_names(const std::vector<Piece>& pieces, int margin, Index length) {
  const bool has_label = std::any_of(pieces.begin(), pieces.end(), [](const Piece& piece) {
    return !is_matrix(piece.object) && piece.label != R_BlankString;
  });
  if (!has_label && first_names(pieces, margin) == R_NilValue) return R_NilValue;
  const Rcpp::Shield<SEXP> joined(Rf_allocVector(STRSXP, length));
  Index at = 0;
  for (const Piece& piece : pieces) {
    if (!is_matrix(piece.object)) {
      SET_STRING_ELT(joined, at++, piece.label);
      continue;
    }
    SEXP names = piece.names(margin);
    for (Index k = 0; k < Rf_xlength(names); ++k) {
      SET_STRING_ELT(joined, at + k, STRING_ELT(names, k));
    }
    at += extent_along(shape_of(piece.object), margin);
  }
  return joined;
}

}  // namespace

// NULL if there is no matrix with cells along the margin, or an object that is no operand. Also if
// a piece does not fit plainly, unless `checked` has the dimnames that base R gave their stand-ins.
// [[Rcpp::export(rng = false)]]
SEXP cpp_bind(SEXP objects, SEXP labels, int margin, SEXP checked) {
  return guarded([&] {
    std::vector<Piece> pieces;
    Type type = Type::Logical;
    Index extent = -1;
    for (R_xlen_t k = 0; k < Rf_xlength(objects); ++k) {
      SEXP x = VECTOR_ELT(objects, k);
      if (x == R_NilValue) continue;
      if (!is_operand(x)) return R_NilValue;
      type = std::max(type, type_of(x));
      if (is_matrix(x) && extent < 0) extent = extent_along(shape_of(x), margin);
      if (is_matrix(x) || Rf_xlength(x) > 0) pieces.push_back({x, STRING_ELT(labels, k)});
    }
    if (extent <= 0) return R_NilValue;
    const auto fits = [&](const Piece& piece) { return piece.fits_plainly(margin, extent); };
    if (checked == R_NilValue && !std::all_of(pieces.begin(), pieces.end(), fits))
      return R_NilValue;

    const Shape line = margin == 0 ? Shape{extent, 1} : Shape{1, extent};
    std::vector<ValuePtr> values;
    values.reserve(pieces.size());
    for (const Piece& piece : pieces) {
      SEXP x = piece.object;
      values.push_back(is_matrix(x) ? value_of(x) : recycled_value(x, line));
    }
    const ValuePtr value = joined(values, margin == 0, type);
    const Rcpp::Shield<SEXP> result(new_gpu_matrix(value));

    const int other = 1 - margin;
    const Rcpp::Shield<SEXP> dimnames(Rf_allocVector(VECSXP, 2));
    SET_VECTOR_ELT(
        dimnames, margin,
        checked == R_NilValue ? first_names(pieces, margin) : VECTOR_ELT(checked, margin));
    SET_VECTOR_ELT(dimnames, other,
                   joined_names(pieces, other, extent_along(value->shape(), other)));
    if (VECTOR_ELT(dimnames, 0) != R_NilValue || VECTOR_ELT(dimnames, 1) != R_NilValue) {
      Rf_setAttrib(result, R_DimNamesSymbol, dimnames);
    }
    return static_cast<SEXP>(result);
  });
}
