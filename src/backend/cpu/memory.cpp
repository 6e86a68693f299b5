#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <cstring>

#include "backend/cpu/cpu_backend.h"
#include "base/huge_pages.h"

namespace gpumat {
namespace {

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
  return {"cpu",
          /*survives_fork=*/true,
          /*keeps_freed_memory=*/false,
          /*tolerated_garbage=*/16 * kMiB,
          /*panel_width=*/64,
          /*max_lu_order=*/INT_MAX};
}

std::size_t CpuBackend::capacity(std::size_t /*in_use*/) {
  return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
}

void* CpuBackend::allocate(std::size_t bytes) {
  constexpr std::size_t kCacheLine = 64;
  const std::size_t alignment = bytes >= kHugePage * 3 / 4 ? kHugePage : kCacheLine;
  const std::size_t rounded = (bytes + alignment - 1) / alignment * alignment;
  void* memory = std::aligned_alloc(alignment, rounded);
  if (memory != nullptr) ask_for_huge_pages(memory, rounded);
  return memory;
}

void CpuBackend::release(void* memory) noexcept { std::free(memory); }

void CpuBackend::upload(const void* from, const View& to) { copy(to.packed_at(from), to); }

void CpuBackend::download(const View& from, void* to) { copy(from, from.packed_at(to)); }

}  // namespace gpumat
