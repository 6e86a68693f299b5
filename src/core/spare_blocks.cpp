#include "core/spare_blocks.h"

#include <new>

namespace gpumat {
namespace {

constexpr std::size_t kMaxBytes = 512 * kMiB;

}  // namespace

void* SpareBlocks::take(std::size_t bytes) {
  const auto found = by_size_.find(bytes);
  if (found == by_size_.end() || found->second.empty()) return nullptr;
  void* memory = found->second.back();
  found->second.pop_back();
  bytes_ -= bytes;
  return memory;
}

void SpareBlocks::give(void* memory, std::size_t bytes) noexcept {
  // When there is no room, sizes that are no longer asked for should not keep this one out.
  if (bytes <= kMaxBytes && bytes_ + bytes > kMaxBytes) release_all_but(bytes);
  if (bytes_ + bytes > kMaxBytes) {
    backend_.release(memory);
    return;
  }
  try {
    by_size_[bytes].push_back(memory);
    bytes_ += bytes;
  } catch (const std::bad_alloc&) {
    backend_.release(memory);
  }
}

void SpareBlocks::release_all_but(std::size_t kept) noexcept {
  for (auto entry = by_size_.begin(); entry != by_size_.end();) {
    if (entry->first == kept) {
      ++entry;
      continue;
    }
    for (void* memory : entry->second) backend_.release(memory);
    bytes_ -= entry->first * entry->second.size();
    entry = by_size_.erase(entry);
  }
}

}  // namespace gpumat
