#include "worker/child/memory_pool.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tuner {
namespace {

constexpr size_t kMostIdleBlocks = 4096;
// For a device that shares the host's memory, and so states none.
constexpr size_t kHostIdleBytes = size_t{256} << 20;

// Sizes that are nearly equal become equal, and so can use each other's blocks.
size_t RoundUp(size_t bytes) {
  const size_t step = std::clamp<size_t>(std::bit_floor(bytes) / 8, 1, size_t{16} << 20);
  return (bytes + step - 1) / step * step;
}

size_t MostIdleBytes(const v1::DeviceProfile& profile) {
  return profile.memory_bytes() == 0 ? kHostIdleBytes : profile.memory_bytes() / 16;
}

}  // namespace

MemoryPool::MemoryPool(Device& device)
    : device_(device), most_idle_bytes_(MostIdleBytes(device.info().profile())) {}

std::shared_ptr<Memory> MemoryPool::Take(size_t bytes) {
  return {Find(bytes).release(), [this](Memory* block) { Keep(std::unique_ptr<Memory>(block)); }};
}

std::unique_ptr<Memory> MemoryPool::Find(size_t bytes) {
  auto best = idle_.end();
  for (auto block = idle_.begin(); block != idle_.end(); ++block) {
    // With much room to spare, a wild access would land in it and not fault.
    const size_t size = (*block)->size();
    if (size < bytes || size / 2 > bytes) continue;
    if (best == idle_.end() || size < (*best)->size()) best = block;
  }
  if (best != idle_.end()) {
    std::unique_ptr<Memory> block = std::move(*best);
    idle_.erase(best);
    idle_bytes_ -= block->size();
    return block;
  }
  try {
    return device_.Allocate(RoundUp(bytes));
  } catch (const DeviceError& error) {
    if (error.kind() != DeviceError::Kind::kOutOfMemory) throw;
  }
  Clear();
  return device_.Allocate(bytes);
}

void MemoryPool::Keep(std::unique_ptr<Memory> block) {
  idle_bytes_ += block->size();
  idle_.push_front(std::move(block));
  while (idle_bytes_ > most_idle_bytes_ || idle_.size() > kMostIdleBlocks) {
    idle_bytes_ -= idle_.back()->size();
    idle_.pop_back();
  }
}

void MemoryPool::Clear() {
  idle_.clear();
  idle_bytes_ = 0;
}

}  // namespace tuner
