// `[` and `[<-`. With a NULL `j`, `i` counts through the whole matrix. A NULL result means
// that a subscript is not plain (r_subscript.h), or that base R has to answer.

#include <algorithm>

#include "core/graph.h"
#include "core/versions.h"
#include "ops/subset.h"
#include "r_altrep.h"
#include "r_guard.h"
#include "r_object.h"
#include "r_subscript.h"

using namespace gpumat;
using namespace gpumat::r;

namespace {

bool takes_subscripts(SEXP x) { return is_operand(x) && is_matrix(x) && Rf_xlength(x) > 0; }

// The positions in x that the rows of `pairs` give. A zero or an NA decides its row at once.
SEXP positions_of_pairs(SEXP pairs, Shape shape) {
  const Index count = shape_of(pairs).rows;
  const void* data = readable_data(pairs);
  const Type type = type_of(pairs);
  const auto rows = static_cast<double>(shape.rows);
  const auto cols = static_cast<double>(shape.cols);
  const Rcpp::Shield<SEXP> result(new_uninitialised(Type::Double, count));
  double* positions = REAL(result);
  Index kept = 0;
  for (Index k = 0; k < count; ++k) {
    const double row = std::trunc(scalar::get(data, type, k));
    const double col = row >= 1 ? std::trunc(scalar::get(data, type, count + k)) : 1;
    if (row < 0 || col < 0 || row > rows || col > cols) return R_NilValue;
    if (row != 0 && col != 0) positions[kept++] = row + (col - 1) * rows;
  }
  return kept == count ? static_cast<SEXP>(result) : Rf_xlengthgets(result, kept);
}

bool is_pairs(SEXP i) { return is_matrix(i) && TYPEOF(i) != LGLSXP && shape_of(i).cols == 2; }

// A matrix of pairs on the host becomes positions, which saves a trip through R. Not protected.
SEXP first_subscript(SEXP x, SEXP i, SEXP j) {
  const bool converts = j == R_NilValue && is_pairs(i) && is_operand(i) && !is_on_device_alone(i);
  return converts ? positions_of_pairs(i, shape_of(x)) : i;
}

std::optional<Selection> selection_of(SEXP x, SEXP i, SEXP j) {
  const Shape shape = shape_of(x);
  if (j == R_NilValue) {
    if (is_pairs(i)) return std::nullopt;
    const auto positions = plain_subscript(i, shape.size());
    return positions ? std::optional(Selection{*positions, {}, true}) : std::nullopt;
  }
  const auto rows = plain_subscript(i, shape.rows);
  const auto cols = rows ? plain_subscript(j, shape.cols) : std::nullopt;
  if (!rows || !cols || std::max(rows->count, cols->count) > INT_MAX) return std::nullopt;
  return Selection{*rows, *cols};
}

// A row, a column or a cell is mostly used on the host, so it is taken from there if it can be.
SEXP extract_vector(SEXP x, const Selection& selection) {
  const Shape shape = selection.shape();
  const void* host = DATAPTR_OR_NULL(x);
  if (host != nullptr && !selection.rows.listed && !selection.cols.listed) {
    const Cells cells = selection.in(View{nullptr, type_of(x), shape_of(x)}.packed_at(host));
    SEXP result = new_uninitialised(type_of(x), shape.size());
    gather_in_turn(cells, View{nullptr, type_of(x), shape}.packed_at(writable_data(result)));
    return result;
  }
  if (shape.size() == 1) {
    const auto cell = window_of(selection, shape_of(x));
    if (cell) return new_host_vector(value_of(x), *cell);
  }
  return new_plain_vector(extract(value_of(x), selection));
}

// One cell has a name only if just one of its dimensions has names.
SEXP names_after_drop(SEXP rows, SEXP cols, Shape shape) {
  if (shape.size() != 1) return shape.rows == 1 ? cols : rows;
  if (rows != R_NilValue && cols != R_NilValue) return R_NilValue;
  return rows != R_NilValue ? rows : cols;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
SEXP cpp_extract(SEXP x, SEXP given, SEXP j, SEXP drop) {
  return guarded([&] {
    if (!takes_subscripts(x)) return R_NilValue;
    const Rcpp::Shield<SEXP> i(first_subscript(x, given, j));
    const auto selection = selection_of(x, i, j);
    if (!selection) return R_NilValue;
    if (selection->linear) {
      const bool has_names = Rf_getAttrib(x, R_NamesSymbol) != R_NilValue;
      return has_names ? R_NilValue : extract_vector(x, *selection);
    }

    const Shape shape = selection->shape();
    const bool drops = Rf_asLogical(drop) != FALSE && (shape.rows == 1 || shape.cols == 1);
    const Rcpp::Shield<SEXP> result(drops ? extract_vector(x, *selection)
                                          : new_gpu_matrix(extract(value_of(x), *selection)));
    SEXP dimnames = Rf_getAttrib(x, R_DimNamesSymbol);
    if (dimnames == R_NilValue) return static_cast<SEXP>(result);
    const Rcpp::Shield<SEXP> picked(Rf_allocVector(VECSXP, 2));
    SET_VECTOR_ELT(picked, 0, picked_names(VECTOR_ELT(dimnames, 0), i, selection->rows));
    SET_VECTOR_ELT(picked, 1, picked_names(VECTOR_ELT(dimnames, 1), j, selection->cols));
    if (drops) {
      Rf_setAttrib(result, R_NamesSymbol,
                   names_after_drop(VECTOR_ELT(picked, 0), VECTOR_ELT(picked, 1), shape));
    } else {
      Rf_setAttrib(picked, R_NamesSymbol, Rf_getAttrib(dimnames, R_NamesSymbol));
      Rf_setAttrib(result, R_DimNamesSymbol, picked);
    }
    return static_cast<SEXP>(result);
  });
}

// [[Rcpp::export(rng = false)]]
SEXP cpp_assign(SEXP x, SEXP given, SEXP j, SEXP value) {
  return guarded([&] {
    if (!takes_subscripts(x) || !is_operand(value)) return R_NilValue;
    const Rcpp::Shield<SEXP> i(first_subscript(x, given, j));
    const auto selection = selection_of(x, i, j);
    if (!selection) return R_NilValue;
    const Index length = Rf_xlength(value);
    const Shape shape = selection->shape();
    const Target rows = as_target(i, selection->rows);
    const Target cols = as_target(j, selection->cols);
    if (length > 1 && (rows.has_missing || cols.has_missing)) return R_NilValue;
    const Type type = std::max(type_of(x), type_of(value));
    if (shape.empty()) return new_like(x, converted(value_of(x), type));
    if (length == 0 || (shape.size() % length != 0 && !selection->linear)) return R_NilValue;
    if (shape.size() % length != 0) {
      warn("number of items to replace is not a multiple of replacement length");
    }
    const ValuePtr values = recycled_value(value, shape);
    return new_like(x, assigned(value_of(x), {rows.subscript, cols.subscript, selection->linear},
                                values, type));
  });
}

// x[mask] <- value, for one value and a logical mask as long as x. It is deferred.
// [[Rcpp::export(rng = false)]]
SEXP cpp_assign_where(SEXP x, SEXP mask, SEXP value) {
  return guarded([&] {
    if (!takes_subscripts(x) || !is_operand(value) || !is_operand(mask)) return R_NilValue;
    const Shape shape = shape_of(x);
    const ValuePtr test = elementwise(Op::IsTrue, Type::Logical, recycled_value(mask, shape));
    return new_like(x, chosen(std::max(type_of(x), type_of(value)), test,
                              recycled_value(value, shape), value_of(x)));
  });
}
