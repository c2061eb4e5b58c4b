#pragma once

#include <cstddef>
#include <list>
#include <memory>

#include "common/device/device.h"

namespace tuner {

// Keeps freed device memory for the next problem or program, since allocating and freeing wait for
// the device and take longer than a trial's kernels. It must outlive what it hands out.
class MemoryPool {
 public:
  explicit MemoryPool(Device& device);

  // At least `bytes`, holding whatever its last user left. Throws DeviceError.
  std::shared_ptr<Memory> Take(size_t bytes);
  // Frees what is not in use.
  void Clear();

 private:
  std::unique_ptr<Memory> Find(size_t bytes);
  void Keep(std::unique_ptr<Memory> block);

  Device& device_;
  const size_t most_idle_bytes_;
  // The most recently returned first.
  std::list<std::unique_ptr<Memory>> idle_;
  size_t idle_bytes_ = 0;
};

}  // namespace tuner
