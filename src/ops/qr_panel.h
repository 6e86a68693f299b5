#pragma once

#include <optional>

#include "core/value.h"
#include "ops/compact_qr.h"

namespace gpumat {

// These factorise in one go a matrix that is neither wide nor empty.
// Empty whenever cholesky_qr() is.
std::optional<CompactQr> cholesky_panel(const ValuePtr& x, QrForm form);
// Empty if the matrix is not finite.
std::optional<CompactQr> householder_panel(const ValuePtr& x, QrForm form);

}  // namespace gpumat
