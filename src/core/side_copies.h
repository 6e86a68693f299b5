#pragma once

// Counted copies between host and device that run, on a thread of their own, while the device
// works. Backend::upload_aside() has the rules.

#include <future>
#include <vector>

#include "base/types.h"

namespace gpumat {

struct Copy {
  void* host;  // contiguous
  View device;
};

// Both sides must outlive the future, whose destructor waits for the copies. Its get() does too,
// and throws what they threw.
std::future<void> upload_aside(std::vector<Copy> copies);
std::future<void> download_aside(std::vector<Copy> copies);

}  // namespace gpumat
