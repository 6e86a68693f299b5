#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace gpumat::cuda {

// Threads that sleep between jobs, because starting one can take as long as copying a MiB. OpenMP's
// would do, but they hang a forked child that then uses OpenMP for anything else.
class ThreadPool {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  // Calls work(0) here, and work(1) and so on in other threads, up to so many in all. There are
  // fewer if the system allows no more. Waits for all, and throws what one of them threw.
  void run(int threads, const std::function<void(int)>& work);

 private:
  void serve();
  void take_turn(int number, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::vector<std::thread> threads_;
  const std::function<void(int)>* work_ = nullptr;
  std::exception_ptr failure_;
  int vacant_ = 0;  // the highest number that no thread has taken yet
  int running_ = 0;
  bool is_closed_ = false;
};

}  // namespace gpumat::cuda
