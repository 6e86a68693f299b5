#pragma once

// Products with the Q of a compact factorisation, a block of reflectors at a time. The other
// operand has as many rows as the factors, and is not empty.

#include "core/value.h"
#include "ops/compact_qr.h"

namespace gpumat {

// y = Q'y
void apply_q_transposed(const CompactQr& qr, const View& y);

ValuePtr q_times(const CompactQr& qr, const ValuePtr& y, bool transposed);
// Q y for a y with zeros below its diagonal, which saves up to half the work.
ValuePtr q_times_upper(const CompactQr& qr, const ValuePtr& y);

// These three are for the least-squares fit of y to as many columns as there are reflectors.
ValuePtr fitted_values(const CompactQr& qr, const ValuePtr& y);
ValuePtr residuals(const CompactQr& qr, const ValuePtr& y);
// Null if R has a zero on its diagonal.
ValuePtr coefficients(const CompactQr& qr, const ValuePtr& y);

}  // namespace gpumat
