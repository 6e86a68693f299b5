#pragma once

// Base R's two QR factorisations, of a matrix that is not empty. The results are empty if it is not
// finite (see finite.h).

#include <optional>
#include <vector>

#include "core/value.h"
#include "ops/compact_qr.h"

namespace gpumat {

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
