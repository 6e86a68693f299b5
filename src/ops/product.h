#pragma once

#include "core/value.h"

namespace gpumat {

// The matrix product of conformable values of any type.
ValuePtr product(const ValuePtr& left, const ValuePtr& right);

}  // namespace gpumat
