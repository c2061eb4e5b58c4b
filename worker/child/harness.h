#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "common/device/device.h"
#include "worker/child/memory_pool.h"
#include "worker/child/module_cache.h"
#include "worker/harness_kernels.h"

namespace tuner {

// A buffer on the device, between two guard zones.
struct GuardedBuffer {
  v1::DataType type;
  uint64_t count;
  size_t bytes;
  // It may go on beyond the second zone.
  std::shared_ptr<Memory> whole;
  // What a program sees.
  std::unique_ptr<Memory> data;
  // The word that the zones repeat now, and the harmless one that is this buffer's own.
  uint32_t guard;
  uint32_t calm_guard;
};

// The errors that an element may have; compare_buffers in harness.kernel has the rule.
struct Comparison {
  float relative = 0;
  float absolute = 0;
  float of_terms = 0;
};

// What an output is held against.
struct Expectation {
  const GuardedBuffer& expected;
  // Its contents before the run, if it is updated in place.
  const GuardedBuffer* initial;
  // Each element's usual size, if that was gathered.
  const GuardedBuffer* sizes;
};

// The runner's own kernels. Each call queues one and returns. Those that measure something return
// the index of a Reading in what the next Collect returns.
class Harness {
 public:
  // All ones: NaN in every real type.
  static constexpr uint64_t kPoison = ~uint64_t{0};
  // Huge and finite in every real type.
  static constexpr uint64_t kOtherPoison = 0x7b7b7b7b7b7b7b7b;

  using Reading = std::array<uint32_t, 4>;

  Harness(Device& device, const v1::Binary& binary);

  Device& device() const { return device_; }
  ModuleCache& modules() { return modules_; }
  // Frees the memory that is kept for reuse.
  void Tidy() { pool_.Clear(); }

  GuardedBuffer Allocate(v1::DataType type, uint64_t count);
  void SetGuards(GuardedBuffer& buffer, uint32_t pattern);

  void FillBits(GuardedBuffer& buffer, uint64_t bits);
  void FillRandom(GuardedBuffer& buffer, const v1::Fill::Random& range, uint64_t seed);
  void FillSmallIntegers(GuardedBuffer& buffer, uint64_t seed);
  // Small values and a few large ones up to `top`, the largest at `peak`.
  void FillSpikes(GuardedBuffer& buffer, uint64_t seed, uint64_t peak, double top);
  // Adds this draw, one of `draws`, to sizes that began as zeros.
  void GatherSizes(const Expectation& expectation, uint32_t draws);
  void Poison(GuardedBuffer& buffer, const GuardedBuffer& expected);

  // The distance between two copies of a buffer.
  static size_t CopyStride(const GuardedBuffer& buffer);
  // Fills `copies` with those of `buffer`.
  void Replicate(GuardedBuffer& copies, const GuardedBuffer& buffer);

  // The words of `copies` that are no longer as in `buffer`.
  size_t CompareCopies(const GuardedBuffer& copies, const GuardedBuffer& buffer);
  // Damaged guard bytes before and after, and the data's checksum if `sum`.
  size_t Inspect(const GuardedBuffer& buffer, bool sum);
  // The elements that differ and, in the last place, the first of them.
  size_t Compare(const GuardedBuffer& buffer, const Expectation& expectation, Comparison how);
  // Of two runs, over kPoison and `second_poison`: elements unwritten, not finite, and varied.
  size_t Survey(const GuardedBuffer& first, GuardedBuffer& second, uint64_t second_poison);
  // Waits for the queue.
  std::vector<Reading> Collect();

  // Runs a kernel whose answer is known and throws if it is wrong. Returns its wall time in
  // seconds.
  double Probe();
  // The device's time for a fixed piece of work.
  double Canary();
  // Keeps the queue busy, so that what follows is all queued before any of it starts.
  void Hold(double microseconds);
  // Reading this much displaces everything from the last-level cache.
  size_t displacing_bytes() const;
  // The first call allocates what FlushCache reads.
  void PrepareToFlush();
  void FlushCache();

 private:
  template <typename... Arguments>
  void Launch(HarnessKernel kernel, uint64_t items, const Arguments&... arguments);
  void Fill(GuardedBuffer& buffer, uint32_t mode, uint64_t seed, uint64_t first,
            const v1::Fill::Random& range);
  void Inspect(const GuardedBuffer& buffer, bool sum, uint32_t at);
  void Replicate(const GuardedBuffer& copies, const GuardedBuffer& buffer, bool check, uint32_t at);
  uint32_t NextReading();

  Device& device_;
  MemoryPool pool_;
  ModuleCache modules_;
  std::unique_ptr<LoadedModule> module_;
  std::unique_ptr<Memory> report_;
  std::unique_ptr<Memory> blank_report_;
  uint32_t readings_ = 0;
  uint32_t allocations_ = 0;
  double spin_steps_per_us_ = 0;
  GuardedBuffer flush_{};
};

}  // namespace tuner
