#pragma once

// The QR factorisation of a tall matrix from Cholesky factors of its cross-product, repeated until
// Q is orthonormal. Nearly all the work is in large products and triangular solves.

#include <optional>

#include "core/value.h"

namespace gpumat {

// Whether a matrix is tall and large enough for this to beat Householder's method.
bool suits_cholesky_qr(Shape shape);

struct ThinQr {
  Matrix q;
  Matrix r;  // with a positive diagonal, and zeros below it
};

// As accurate as Householder's method, column by column. Empty if the shape does not suit, or if
// that accuracy is out of reach: the matrix is not finite, has a column whose norm is beyond about
// 1e140 or 1e-140, or is singular to working precision.
std::optional<ThinQr> cholesky_qr(const ValuePtr& x);

// The same without the last triangular solve, for a caller that can merge it with a step of its
// own. Q is basis inverse(last).
struct UnfinishedQr {
  Matrix basis;   // the caller's to overwrite
  ValuePtr last;  // with zeros below its diagonal; well conditioned but for its columns' scales
  ValuePtr r;
};

std::optional<UnfinishedQr> unfinished_cholesky_qr(const ValuePtr& x);

// x = x inverse(upper).
void divide_by_upper(const View& x, const ValuePtr& upper);

}  // namespace gpumat
