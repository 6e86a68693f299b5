#pragma once

// Dimnames, a margin at a time.

#include <Rcpp.h>

#include <initializer_list>

namespace gpumat::r {

// The names along one margin of an array, and the label of that margin.
struct Margin {
  SEXP names = R_NilValue;
  SEXP label = nullptr;
};

Margin margin_of(SEXP x, int margin);
void set_dimnames(SEXP x, std::initializer_list<Margin> margins);

}  // namespace gpumat::r
