#pragma once

// QR factorisations, among them base R's two, of a matrix that is not empty. The results are empty
// if it is not finite (see finite.h).

#include <optional>
#include <vector>

#include "core/value.h"
#include "ops/compact_qr.h"

namespace gpumat {

// `defeats_cholesky` saves a second attempt on columns for which cholesky_qr() has failed.
std::optional<CompactQr> unpivoted_qr(const ValuePtr& x, QrForm form,
                                      bool defeats_cholesky = false);

// The first columns of R, with a row for each reflector.
ValuePtr r_factor(const CompactQr& qr, Index cols);

struct PivotedQr {
  CompactQr compact;
  std::vector<int> pivot;  // the matrix's columns as they were factorised, counted from one
  Index rank;
};

// A column goes to the end if less than `tol` times its norm remains when its turn comes. qraux has
// an element for every column.
std::optional<PivotedQr> linpack_qr(const ValuePtr& x, double tol);

// Each step takes the column of which most remains.
std::optional<PivotedQr> lapack_qr(const ValuePtr& x);

}  // namespace gpumat
