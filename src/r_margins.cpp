#include "r_margins.h"

#include <algorithm>

namespace gpumat::r {

Margin margin_of(SEXP x, int margin) {
  SEXP dimnames = Rf_getAttrib(x, R_DimNamesSymbol);
  if (dimnames == R_NilValue) return {};
  SEXP labels = Rf_getAttrib(dimnames, R_NamesSymbol);
  return {VECTOR_ELT(dimnames, margin),
          labels == R_NilValue ? nullptr : STRING_ELT(labels, margin)};
}

void set_dimnames(SEXP x, std::initializer_list<Margin> margins) {
  const auto rank = static_cast<R_xlen_t>(margins.size());
  const Margin* each = margins.begin();
  const Rcpp::Shield<SEXP> dimnames(Rf_allocVector(VECSXP, rank));
  for (R_xlen_t k = 0; k < rank; ++k) SET_VECTOR_ELT(dimnames, k, each[k].names);
  if (std::any_of(each, each + rank, [](const Margin& one) { return one.label != nullptr; })) {
    const Rcpp::Shield<SEXP> labels(Rf_allocVector(STRSXP, rank));
    for (R_xlen_t k = 0; k < rank; ++k) {
      if (each[k].label != nullptr) SET_STRING_ELT(labels, k, each[k].label);
    }
    Rf_setAttrib(dimnames, R_NamesSymbol, labels);
  }
  Rf_setAttrib(x, R_DimNamesSymbol, dimnames);
}

}  // namespace gpumat::r
