#include "backend/cuda/transfer.h"

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstring>
#include <future>
#include <system_error>
#include <thread>
#include <utility>

#include "backend/cuda/status.h"
#include "base/huge_pages.h"
#include "base/tiles.h"

namespace gpumat::cuda {
namespace {

constexpr std::size_t kStageBytes = kMiB;
constexpr unsigned kMaxThreads = 16;
constexpr std::size_t kMaxPitch = INT_MAX;  // cudaDeviceProp::memPitch

void queue_copy(const View& from, const View& to, cudaMemcpyKind kind, cudaStream_t stream) {
  const std::size_t size = element_bytes(from.type);
  if (from.shape.cols > 1 && std::max(from.ld, to.ld) * size > kMaxPitch) {
    for (const Window& column : tiles_of(from.shape, from.shape.rows)) {
      queue_copy(from.block(column), to.block(column), kind, stream);
    }
    return;
  }
  check(from.contiguous() && to.contiguous()
            ? cudaMemcpyAsync(to.data, from.data, from.bytes(), kind, stream)
            : cudaMemcpy2DAsync(to.data, to.ld * size, from.data, from.ld * size,
                                from.shape.rows * size, from.shape.cols, kind, stream),
        "copy data");
}

// Hands out the tiles of a matrix, each once, to any thread that asks.
class TileQueue {
 public:
  explicit TileQueue(const View& matrix)
      : tiles_(
            tiles_of(matrix.shape, static_cast<Index>(kStageBytes / element_bytes(matrix.type)))) {}

  const Window* next() {
    const std::size_t at = taken_++;
    return at < tiles_.size() ? &tiles_[at] : nullptr;
  }

 private:
  std::vector<Window> tiles_;
  std::atomic<std::size_t> taken_{0};
};

// The threads end with the copy, so none is left running for fork() to lose.
template <class Work>
void in_parallel(int threads, Work work) {
  std::vector<std::future<void>> others;
  try {
    for (int thread = 1; thread < threads; ++thread) {
      others.push_back(std::async(std::launch::async, work, thread));
    }
  } catch (const std::system_error&) {
    // The system allows no more threads; those that started share the work.
  }
  work(0);
  for (auto& other : others) other.get();
}

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  return stream;
}

}  // namespace

void Transfers::create_stages() {
  const unsigned cores = std::min(std::thread::hardware_concurrency(), kMaxThreads);
  const std::size_t count = std::size_t{2} * std::max(cores / sharers_, 1U);
  void* memory = nullptr;
  if (cudaMallocHost(&memory, count * kStageBytes) != cudaSuccess) {
    cudaGetLastError();  // WSL2 rations pinned memory; pageable copies still work
    return;
  }
  pinned_.reset(memory);
  for (std::size_t i = 0; i < count; ++i) {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    stages_.push_back({static_cast<char*>(memory) + i * kStageBytes, {event, {}}});
  }
}

bool Transfers::has_stages() {
  if (!std::exchange(tried_pinning_, true)) create_stages();
  return !stages_.empty();
}

// Each should have a tile for both of its stages.
int Transfers::threads_for(std::size_t bytes) const {
  const std::size_t threads = std::min(bytes / kStageBytes, stages_.size()) / 2;
  return static_cast<int>(std::max<std::size_t>(threads, 1));
}

void Transfers::wait(const char* action) const { check(cudaStreamSynchronize(stream_), action); }

void Transfers::upload(const void* from, const View& to) {
  if (!has_stages()) {
    queue_copy(to.packed_at(from), to, cudaMemcpyHostToDevice, stream_);
    wait("upload");  // R may change the source as soon as this returns
    return;
  }
  const int threads = threads_for(to.bytes());
  if (threads > 1) wait("upload");  // or every thread would spin behind the queued work
  // Small uploads take the stages in turn, so that none has to wait for the one before it.
  const std::size_t first = uploads_++;
  TileQueue queue(to);
  in_parallel(threads, [&](std::size_t thread) {
    for (std::size_t turn = 0; const Window* tile = queue.next(); turn ^= 1) {
      const Stage& stage = stages_[(first + 2 * thread + turn) % stages_.size()];
      const View block = to.block(*tile);
      check(cudaEventSynchronize(stage.copied.get()), "upload");
      std::memcpy(stage.memory, to.packed_at(from).block(*tile).data, block.bytes());
      queue_copy(block.packed_at(stage.memory), block, cudaMemcpyHostToDevice, stream_);
      check(cudaEventRecord(stage.copied.get(), stream_), "upload");
    }
  });
}

void Transfers::download(const View& from, void* to) {
  if (from.bytes() < 2 * kStageBytes || !has_stages()) {
    queue_copy(from, from.packed_at(to), cudaMemcpyDeviceToHost, stream_);
    wait("download");
    return;
  }
  ask_for_huge_pages(to, from.bytes());
  wait("download");  // or every thread would spin behind the queued work
  TileQueue queue(from);
  const auto request = [&](const Stage& stage) {
    const Window* tile = queue.next();
    if (tile != nullptr) {
      const View block = from.block(*tile);
      queue_copy(block, block.packed_at(stage.memory), cudaMemcpyDeviceToHost, stream_);
      check(cudaEventRecord(stage.copied.get(), stream_), "download");
    }
    return tile;
  };
  in_parallel(threads_for(from.bytes()), [&](std::size_t thread) {
    const Stage* current = &stages_[2 * thread];
    const Stage* spare = current + 1;
    for (const Window* tile = request(*current); tile != nullptr; std::swap(current, spare)) {
      const Window* following = request(*spare);
      const View block = from.packed_at(to).block(*tile);
      check(cudaEventSynchronize(current->copied.get()), "download");
      std::memcpy(block.data, current->memory, block.bytes());
      tile = following;
    }
  });
}

SideTransfers::SideTransfers() : stream_(new_stream()), transfers_(stream_.get(), /*sharers=*/2) {}

void SideTransfers::upload(const void* from, const View& to) {
  const std::lock_guard<std::mutex> lock(turn_);
  transfers_.upload(from, to);
  check(cudaStreamSynchronize(stream_.get()), "upload");
}

void SideTransfers::download(const View& from, void* to) {
  const std::lock_guard<std::mutex> lock(turn_);
  transfers_.download(from, to);
}

}  // namespace gpumat::cuda
