#pragma once

#include <functional>
#include <future>
#include <memory>

namespace tuner {

// Threads that last as long as the pool, as the parents of children must. Work starts in order.
class ThreadPool {
 public:
  explicit ThreadPool(size_t threads);
  ~ThreadPool();

  void Post(std::function<void()> work);

  // Runs `work` on the pool, and returns or throws what it does.
  template <typename Work>
  auto Run(Work work) {
    const auto task = std::make_shared<std::packaged_task<decltype(work())()>>(std::move(work));
    auto result = task->get_future();
    Post([task] { (*task)(); });
    return result.get();
  }

 private:
  class Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace tuner
