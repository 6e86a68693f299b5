#pragma once

#include <cuda_runtime_api.h>

#include <vector>

#include "backend/cuda/owned.h"
#include "base/types.h"

namespace gpumat::cuda {

// Copies between R's pageable memory and the card. The driver stages such copies on one thread,
// at a fifth of the bus's speed; here several threads stage tiles through pinned buffers.
class Transfers {
 public:
  explicit Transfers(cudaStream_t stream) : stream_(stream) {}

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
  Owned<void*, cudaFreeHost> pinned_;
  std::vector<Stage> stages_;  // two a thread: one is filled while the other is on the bus
  std::size_t uploads_ = 0;
  bool tried_pinning_ = false;
};

}  // namespace gpumat::cuda
