#pragma once

#include "core/value.h"

namespace gpumat {

// The main diagonal, as a column of the same type.
ValuePtr diagonal(const ValuePtr& x);

// A new identity matrix, for the caller to overwrite.
Matrix identity(Index order);

}  // namespace gpumat
