#pragma once

#include <mutex>
#include <shared_mutex>

namespace tuner {

// A worker's devices usually run side by side. A suspect lease takes the floor for itself.
class Floor {
 public:
  std::shared_lock<std::shared_mutex> Share() {
    const std::lock_guard turn(turnstile_);
    return std::shared_lock(mutex_);
  }
  std::unique_lock<std::shared_mutex> Take() {
    const std::lock_guard turn(turnstile_);
    return std::unique_lock(mutex_);
  }

 private:
  // Without it, busy devices would never all let go at once.
  std::mutex turnstile_;
  std::shared_mutex mutex_;
};

}  // namespace tuner
