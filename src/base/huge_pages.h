#pragma once

#include <sys/mman.h>

#include <memory>

#include "base/types.h"

namespace gpumat {

// In new host memory, a fault on every 4 KiB page would cost more than filling it does.
inline void ask_for_huge_pages(void* memory, std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 * kMiB;
  if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr) {
    madvise(memory, bytes - bytes % kHugePage, MADV_HUGEPAGE);
  }
}

}  // namespace gpumat
