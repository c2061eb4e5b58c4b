#pragma once

#include <memory>
#include <span>
#include <vector>

#include "worker/child/harness.h"

namespace tuner {

// Copies of one buffer, for runs that must not find it in the cache. More can be added, and those
// that there are stay where they lie.
class Copies {
 public:
  const Memory& at(size_t index) const { return *views_.at(index); }
  size_t device_bytes() const;

  // Makes sure of at least `count`, all equal to `original`.
  void Provide(Harness& harness, const GuardedBuffer& original, size_t count);
  // The original has other contents now.
  void Outdate() { current_blocks_ = 0; }

  // Queues a check, whose readings then go to AreChanged.
  void Inspect(Harness& harness, const GuardedBuffer& original);
  bool AreChanged(std::span<const Harness::Reading> readings) const;

 private:
  std::vector<GuardedBuffer> blocks_;
  std::vector<std::unique_ptr<Memory>> views_;
  size_t current_blocks_ = 0;
  std::vector<size_t> inspections_;
};

}  // namespace tuner
