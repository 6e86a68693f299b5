#pragma once

#include <optional>

#include "core/value.h"
#include "ops/compact_qr.h"

namespace gpumat {

// Factorises in one go a matrix that is neither wide nor empty. Empty if it is not finite.
std::optional<CompactQr> factorise_panel(const ValuePtr& x, QrForm form);

}  // namespace gpumat
