#pragma once

#include <condition_variable>
#include <functional>
#include <future>
#include <memory>
#include <mutex>

#include "server/dispatch/dispatcher.h"

namespace tuner {

// The one thread that owns the store and the dispatcher. Other threads hand it work. If the store
// fails, as on a full disk, memory is ahead of it: the process says why and exits, having
// acknowledged nothing that is not stored.
class Engine {
 public:
  explicit Engine(const fs::path& database);
  ~Engine();

  // Thread-safe.
  BlobStore& blobs() { return blobs_; }
  const fs::path& database() const { return database_; }

  // For work on the engine's thread.
  Store& store() { return store_; }
  Dispatcher& dispatcher() { return dispatcher_; }

  // Does not wait. What it changes is committed together with whatever else is queued.
  void Post(std::function<void()> work);

  // Returns or throws what `work` does, once its changes are committed.
  template <typename Work>
  auto Call(Work work) {
    std::packaged_task<decltype(work())()> task([&] {
      const CommitOnExit commit{*this};
      return Guarded(work);
    });
    auto result = task.get_future();
    Post([task = std::make_shared<decltype(task)>(std::move(task))] { (*task)(); });
    return result.get();
  }

  // Returns when the count of ended jobs is no longer `seen`, or after `seconds`, with that count.
  uint64_t AwaitJobEnd(uint64_t seen, double seconds);

 private:
  class Loop;
  struct CommitOnExit {
    Engine& engine;
    ~CommitOnExit() {
      Guarded([&] { engine.dispatcher_.Commit(); });
    }
  };

  template <typename Work>
  static auto Guarded(const Work& work) -> decltype(work()) {
    try {
      return work();
    } catch (const StoreError& error) {
      Die(error);
    }
  }
  [[noreturn]] static void Die(const std::exception& error);
  void ScheduleTick(bool at_once);

  // Guards `ended_jobs_`.
  std::mutex mutex_;
  std::condition_variable job_ended_;
  uint64_t ended_jobs_ = 0;

  const fs::path database_;
  Store store_;
  BlobStore blobs_;
  Dispatcher dispatcher_;
  bool commit_queued_ = false;
  std::unique_ptr<Loop> loop_;
};

}  // namespace tuner
