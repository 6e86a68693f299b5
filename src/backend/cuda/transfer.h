#pragma once

#include <cuda_runtime_api.h>

#include <mutex>
#include <vector>

#include "backend/cuda/owned.h"
#include "base/types.h"

namespace gpumat::cuda {

// Copies between R's pageable memory and the card. The driver stages such copies on one thread,
// at a fifth of the bus's speed; here several threads stage tiles through pinned buffers.
class Transfers {
 public:
  // `sharers` is how many such objects will divide the processor's cores between them.
  explicit Transfers(cudaStream_t stream, unsigned sharers = 1)
      : stream_(stream), sharers_(sharers) {}

  void upload(const void* from, const View& to);
  void download(const View& from, void* to);

 private:
  // A pinned buffer, and the end of the last copy that was queued on it.
  struct Stage {
    char* memory;
    Owned<cudaEvent_t, cudaEventDestroy> copied;
  };

  // False where memory cannot be pinned, and the driver is left to stage copies.
  bool has_stages();
  // How many threads should share a copy.
  int threads_for(std::size_t bytes) const;
  void create_stages();
  void wait(const char* action) const;

  cudaStream_t stream_;
  unsigned sharers_;
  Owned<void*, cudaFreeHost> pinned_;
  std::vector<Stage> stages_;  // two a thread: one is filled while the other is on the bus
  std::size_t uploads_ = 0;
  bool tried_pinning_ = false;
};

// Copies on a stream of their own, for any thread. Each is complete on return.
class SideTransfers {
 public:
  SideTransfers();

  void upload(const void* from, const View& to);
  void download(const View& from, void* to);

 private:
  Owned<cudaStream_t, cudaStreamDestroy> stream_;
  Transfers transfers_;
  std::mutex turn_;  // a finalizer may start one batch in the middle of another
};

}  // namespace gpumat::cuda
