#pragma once

#include <sys/mman.h>

#include <memory>

#include "base/types.h"

namespace gpumat {

constexpr std::size_t kHugePage = 2 * kMiB;

// For host memory that is about to be written for the first time: taking a fault on every 4 KiB
// page costs several times as much as the writing.
inline void ask_for_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr) {
    madvise(memory, bytes - bytes % kHugePage, MADV_HUGEPAGE);
  }
#endif
}

}  // namespace gpumat
