#pragma once

#include <cstddef>
#include <functional>

namespace gpumat {

// Gives a routine scratch memory of a size that only it knows, from the pool. The memory serves the
// work that is queued before the next request. May throw OutOfMemory.
using Workspace = std::function<void*(std::size_t bytes)>;

}  // namespace gpumat
