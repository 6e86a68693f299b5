#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "backend/cpu/cpu_backend.h"
#include "base/huge_pages.h"

namespace gpumat {
namespace {

// malloc gives large blocks back to the system, and faulting them in again would cost more than an
// element-wise pass over them. Up to a limit, they are kept for the next matrix of their size.
constexpr std::size_t kMinSpare = 128 * kKiB;
constexpr std::size_t kMaxSpareBytes = 512 * kMiB;
constexpr std::size_t kCacheLine = 64;

void copy(const View& from, const View& to) {
  if (from.contiguous() && to.contiguous()) {
    std::memcpy(to.data, from.data, from.bytes());
    return;
  }
  for (Index col = 0; col < from.shape.cols; ++col) {
    const Window column{0, col, {from.shape.rows, 1}};
    std::memcpy(to.block(column).data, from.block(column).data, from.block(column).bytes());
  }
}

}  // namespace

std::unique_ptr<Backend> make_cpu_backend() { return std::make_unique<CpuBackend>(); }

BackendTraits CpuBackend::traits() const {
  return {"cpu", /*survives_fork=*/true, /*keeps_freed_memory=*/false, /*panel_width=*/64,
          /*max_lu_order=*/INT_MAX};
}

std::size_t CpuBackend::capacity(std::size_t /*in_use*/) {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

void* CpuBackend::allocate(std::size_t bytes) {
  if (bytes < kMinSpare) return std::malloc(bytes);
  const auto spare = std::find_if(spares_.begin(), spares_.end(),
                                  [bytes](const Block& block) { return block.bytes == bytes; });
  if (spare != spares_.end()) {
    void* memory = spare->memory;
    spares_.erase(spare);
    spare_bytes_ -= bytes;
    return memory;
  }
  const std::size_t alignment = bytes >= kHugePage * 3 / 4 ? kHugePage : kCacheLine;
  const std::size_t rounded = (bytes + alignment - 1) / alignment * alignment;
  void* memory = std::aligned_alloc(alignment, rounded);
  if (memory != nullptr) ask_for_huge_pages(memory, rounded);
  return memory;
}

void CpuBackend::release(void* memory, std::size_t bytes) noexcept {
  if (bytes < kMinSpare || bytes > kMaxSpareBytes) {
    std::free(memory);
    return;
  }
  spares_.push_front({memory, bytes});
  spare_bytes_ += bytes;
  while (spare_bytes_ > kMaxSpareBytes) free_oldest_spare();
}

void CpuBackend::trim() {
  while (!spares_.empty()) free_oldest_spare();
}

void CpuBackend::free_oldest_spare() {
  std::free(spares_.back().memory);
  spare_bytes_ -= spares_.back().bytes;
  spares_.pop_back();
}

void CpuBackend::upload(const void* from, const View& to) {
  copy(to.packed_at(from), to);
}

void CpuBackend::download(const View& from, void* to) { copy(from, from.packed_at(to)); }

}  // namespace gpumat
