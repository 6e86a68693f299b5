#pragma once

// Accounts for device memory, and runs the host language's collector on its behalf: R sees a
// gpuMatrix as a few bytes, and by itself would never collect in time.

#include <functional>
#include <memory>

#include "backend/backend.h"
#include "core/collection_budget.h"

namespace gpumat {

enum class Collection : std::uint8_t { Minor, Full };
using Collector = std::function<void(Collection)>;

// Uninitialised device memory, returned to the pool with its last owner.
using Memory = std::shared_ptr<void>;

struct PoolStats {
  std::size_t in_use = 0;  // includes garbage that R has not yet collected
  std::size_t peak = 0;
  std::size_t limit = 0;
  std::size_t minor_collections = 0;
  std::size_t full_collections = 0;
  double seconds_collecting = 0;
};

class Pool {
 public:
  // `may_touch_device` says whether this process can still hand memory back.
  Pool(Backend& backend, std::size_t cap, Collector collector,
       std::function<bool()> may_touch_device);

  // May run the collector, and with it any finalizer. Throws OutOfMemory. The size is a double so
  // that an absurd one is refused, not wrapped.
  Memory allocate(double bytes);
  // Never collects. Null if there is no room.
  Memory try_allocate(double bytes);

  // Throws OutOfMemory if no amount of collecting could make room.
  void refuse_if_too_large(double bytes);

  // Collects all garbage and gives the freed memory back to the system.
  void shrink();
  // Uses time that would be spent waiting for the device to map memory for the next result.
  void grow_ahead();

  // What is left once garbage is gone, as far as the last collection showed.
  std::size_t room() const { return stats_.limit > live_ ? stats_.limit - live_ : 0; }
  const PoolStats& stats() const { return stats_; }

 private:
  void release(void* memory, std::size_t bytes) noexcept;
  void collect(Collection kind);
  void collect_if_worthwhile(double bytes);
  [[noreturn]] void refuse(double bytes) const;
  void measure_limit();
  void trim();

  Backend& backend_;
  std::size_t cap_;
  Collector collector_;
  std::function<bool()> may_touch_device_;
  PoolStats stats_;
  std::size_t live_ = 0;             // in use after the last collection
  std::size_t live_after_full_ = 0;  // and after the last full one
  std::size_t held_ = 0;             // the most that the back end has kept since its last trim
  std::size_t last_growth_ = 0;      // the size of the latest request, if it raised held_
  CollectionBudget minor_budget_;
  CollectionBudget full_budget_;
};

}  // namespace gpumat
