#pragma once

// Checks a subscript that is TRUE, or positions in range and NA. R turns all other kinds into
// those.

#include <Rcpp.h>

#include <optional>

#include "core/selection.h"

namespace gpumat::r {

// Nothing if the subscript is of another kind, or out of range.
std::optional<Subscript> plain_subscript(SEXP subscript, Index extent);

struct Target {
  Subscript subscript;  // with no position twice
  bool has_missing;
};

// Prepares a subscript for an assignment. `checked` is what plain_subscript() made of it.
Target as_target(SEXP subscript, const Subscript& checked);

// The names that a subscript picks; NULL if there are none. Not protected.
SEXP picked_names(SEXP names, SEXP subscript, const Subscript& checked);

}  // namespace gpumat::r
