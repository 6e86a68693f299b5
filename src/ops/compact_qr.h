#pragma once

// Base R's compact QR factorisation: R on and above the diagonal, and below it the vectors of the
// Householder reflectors whose product is Q.

#include <vector>

#include "core/matrix.h"

namespace gpumat {

enum class QrForm : std::uint8_t {
  Linpack,  // I - u u' / qraux, where u starts with qraux
  Lapack    // I - qraux v v', where v starts with one
};

struct CompactQr {
  Matrix factors;
  // One for each reflector that is in use. Zero stands for the identity.
  std::vector<double> qraux;
  QrForm form;
  bool by_cholesky = false;  // whether it is a single panel from thin_qr.h

  Index count() const { return static_cast<Index>(qraux.size()); }
};

}  // namespace gpumat
