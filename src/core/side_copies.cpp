#include "core/side_copies.h"

#include <utility>

#include "core/runtime.h"

namespace gpumat {
namespace {

// Where the system allows no more threads, the copies are deferred to get().
template <class Move>
std::future<void> start(std::vector<Copy> copies, std::size_t& counter, Move move) {
  const std::size_t before = counter;
  for (const Copy& copy : copies) counter += copy.device.bytes();
  const auto policy =
      counter > before ? std::launch::async | std::launch::deferred : std::launch::deferred;
  return std::async(policy, [device = &backend(), copies = std::move(copies), move] {
    for (const Copy& copy : copies) {
      if (!copy.device.shape.empty()) move(*device, copy);
    }
  });
}

}  // namespace

std::future<void> upload_aside(std::vector<Copy> copies) {
  return start(
      std::move(copies), Runtime::get().traffic().bytes_uploaded,
      [](Backend& device, const Copy& copy) { device.upload_aside(copy.host, copy.device); });
}

std::future<void> download_aside(std::vector<Copy> copies) {
  return start(
      std::move(copies), Runtime::get().traffic().bytes_downloaded,
      [](Backend& device, const Copy& copy) { device.download_aside(copy.device, copy.host); });
}

}  // namespace gpumat
