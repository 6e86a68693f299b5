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
  if (bytes <= kMaxBytes && bytes_ + bytes > kMaxBytes && by_size_.size() > 1) release_all();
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

void SpareBlocks::release_all() noexcept {
  for (const auto& [size, blocks] : by_size_) {
    for (void* memory : blocks) backend_.release(memory);
  }
  by_size_.clear();
  bytes_ = 0;
}

}  // namespace gpumat
