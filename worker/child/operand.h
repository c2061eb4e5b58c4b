#pragma once

#include <optional>
#include <span>
#include <string>

#include "common/base/files.h"
#include "worker/child/copies.h"

namespace tuner {

// Which inputs a problem has. Only random fills differ between draws.
struct Draw {
  enum class Kind { kUniform, kSmallIntegers, kSpikes };

  uint64_t seed = 0;
  Kind kind = Kind::kUniform;
  // For spikes: where the largest lies, from 0 to 1, and on which side of zero they are.
  double peak = 0;
  bool negative = false;
};

// One of a problem's or a program's buffers on the device, with the copies that its role needs.
// Calls queue their work on the harness, which must outlive it.
class Operand {
 public:
  Operand(Harness& harness, v1::Buffer spec, fs::path blob_directory);

  const v1::Buffer& spec() const { return spec_; }
  // Copy 0 is the buffer itself.
  const Memory& memory(size_t copy = 0) const {
    return copy == 0 ? *live_.data : copies_.at(copy - 1);
  }
  size_t device_bytes() const;
  bool is_compared() const { return expected_.has_value(); }
  bool is_restored() const { return initial_.has_value(); }

  void Fill(Draw draw);
  // Makes sure that there are `count` copies, itself included, of what it has held since its fill.
  void Replicate(size_t count) { copies_.Provide(*harness_, live_, count - 1); }
  // Puts `pattern` around it; nothing puts back its own harmless one.
  void Surround(std::optional<uint32_t> pattern);
  // Undoes what a run did to data that the next run reads.
  void Restore();
  // Leaves an output unlike what is expected in every element.
  void Poison();

  // For running the reference: a poison that needs no expected result, and keeping what it wrote.
  void PoisonWith(uint64_t bits);
  void KeepAsExpected();
  // `poison` is what the latest run wrote over.
  size_t Survey(uint64_t poison);
  std::vector<double> ReadExpected() const;
  // Whether the reference left an in-place buffer as it was.
  bool is_unchanged() const { return initial_ && expected_ && checksums_[1] == checksums_[2]; }
  // Learns each element's usual size from what is expected now, one of `draws`.
  void GatherSizes(uint32_t draws);

  void set_comparison(Comparison comparison) { comparison_ = comparison; }
  const Comparison& comparison() const { return comparison_; }

  // Queues every check. The readings then go to the calls below. With `rounds_more`, the
  // tolerance of a 16-bit output allows two more roundings, with addends of up to 1.
  void Inspect(bool rounds_more = false);
  // Remembers the checksums of what must not change.
  void Seal(std::span<const Harness::Reading> readings);
  // What was written that must not be: a guard zone, an input, or the runner's own copies.
  std::optional<std::string> Damage(std::span<const Harness::Reading> readings) const;
  // How it differs from what is expected.
  std::optional<std::string> Mismatch(std::span<const Harness::Reading> readings) const;

 private:
  Expectation expectation() const;
  void Upload(GuardedBuffer& to, const std::string& blob);

  Harness* harness_;
  v1::Buffer spec_;
  fs::path blob_directory_;
  Comparison comparison_;

  GuardedBuffer live_;
  std::optional<GuardedBuffer> initial_;
  std::optional<GuardedBuffer> expected_;
  std::optional<GuardedBuffer> sizes_;
  Copies copies_;

  // Readings: of `live_` first, then of each copy.
  std::vector<size_t> inspections_;
  size_t compared_ = 0;
  std::vector<uint32_t> checksums_;
};

}  // namespace tuner
