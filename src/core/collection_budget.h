#pragma once

#include <chrono>

namespace gpumat {

// Spaces out optional garbage collections so that they take a given share of the time.
class CollectionBudget {
 public:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;

  CollectionBudget(double share, Seconds first_guess) : share_(share), cost_(first_guess) {}

  bool allows_one() const { return Clock::now() - last_ >= cost_ / share_; }

  // R now and then turns a minor collection into a full one. Averaging spreads that cost, where
  // repaying it at once would leave garbage to pile up for seconds.
  void record(Seconds cost) {
    cost_ += (cost - cost_) / kMemory;
    last_ = Clock::now();
  }

 private:
  static constexpr int kMemory = 8;

  double share_;
  Seconds cost_;
  Clock::time_point last_ = Clock::now();
};

}  // namespace gpumat
