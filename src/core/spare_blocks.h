#pragma once

#include <unordered_map>
#include <vector>

#include "backend/backend.h"

namespace gpumat {

// Freed blocks, kept for the next request of exactly their size, which in a loop is the usual one.
// That saves a driver call on the GPU, and on the CPU the page faults of memory that malloc has
// given back, which cost more than an element-wise pass.
class SpareBlocks {
 public:
  explicit SpareBlocks(Backend& backend) : backend_(backend) {}

  // Null if there is none.
  void* take(std::size_t bytes);
  // Keeps the block, or releases it to the back end.
  void give(void* memory, std::size_t bytes) noexcept;
  void release_all() noexcept { release_all_but(0); }

  std::size_t bytes() const { return bytes_; }

 private:
  void release_all_but(std::size_t kept) noexcept;

  Backend& backend_;
  std::unordered_map<std::size_t, std::vector<void*>> by_size_;
  std::size_t bytes_ = 0;
};

}  // namespace gpumat
