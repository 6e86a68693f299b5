#pragma once

#include "base/pages.h"
#include "core/value.h"

namespace gpumat {

// aperm() of an array that is not empty. Both it and the result have their pages side by side.
ValuePtr permuted(const ValuePtr& x, Index pages, const Axes& order);

}  // namespace gpumat
