#include "worker/child/harness.h"

#include <algorithm>
#include <cstring>

#include "common/base/stopwatch.h"
#include "common/data/elements.h"

namespace tuner {
namespace {

// Above five for each buffer that a problem and a program can have.
constexpr uint32_t kMaxReadings = 16384;
constexpr uint32_t kReadingWords = std::tuple_size_v<Harness::Reading>;
// Where results that nobody reads go.
constexpr uint32_t kSink = kMaxReadings * kReadingWords;

KernelArgument ToArgument(const GuardedBuffer& buffer) { return buffer.whole.get(); }
KernelArgument ToArgument(const std::unique_ptr<Memory>& memory) { return memory.get(); }
template <typename T>
KernelArgument ToArgument(const T& value) {
  return BytesOf(value);
}

uint32_t Width(const GuardedBuffer& buffer) { return SizeOf(buffer.type); }

}  // namespace

template <typename... Arguments>
void Harness::Launch(HarnessKernel kernel, uint64_t items, const Arguments&... arguments) {
  // Few enough threads that their atomics are cheap, and enough to fill the device.
  const uint64_t most = uint64_t{16} * std::max(device_.info().profile().compute_units(), 1U);
  const uint64_t blocks = std::clamp<uint64_t>(items / (kHarnessThreads * 16), 1, most);
  const std::array<KernelArgument, sizeof...(arguments)> list = {ToArgument(arguments)...};
  device_.Launch(module_->kernel(static_cast<int>(kernel)),
                 {MakeExtent(blocks), MakeExtent(kHarnessThreads)}, list);
}

Harness::Harness(Device& device, const v1::Binary& binary)
    : device_(device), pool_(device), modules_(device), module_(device.Load(binary)) {
  std::string blank;
  for (uint32_t i = 0; i <= kMaxReadings; ++i) blank += BytesOf(Reading{0, 0, 0, ~0U});
  report_ = device.Allocate(blank.size());
  blank_report_ = device.Allocate(blank.size());
  device.Write(*blank_report_, 0, blank);
}

GuardedBuffer Harness::Allocate(v1::DataType type, uint64_t count) {
  GuardedBuffer buffer{.type = type, .count = count, .bytes = count * SizeOf(type)};
  buffer.whole = pool_.Take(buffer.bytes + 2 * kGuardBytes);
  buffer.data = buffer.whole->Slice(kGuardBytes, buffer.bytes);
  // Near 1 in every real type, so that adding to it shows. It differs between buffers, so that
  // copying one's zone into another's shows too.
  buffer.calm_guard = 0x3f003f00 + 0x10001 * (1 + allocations_++ * 37 % 255);
  SetGuards(buffer, buffer.calm_guard);
  return buffer;
}

void Harness::SetGuards(GuardedBuffer& buffer, uint32_t pattern) {
  if (buffer.guard == pattern) return;
  buffer.guard = pattern;
  Launch(HarnessKernel::kSetGuards, kGuardBytes, buffer, uint64_t{buffer.bytes}, pattern);
}

void Harness::Fill(GuardedBuffer& buffer, uint32_t mode, uint64_t seed, uint64_t first,
                   const v1::Fill::Random& range) {
  const uint64_t span =
      IsReal(buffer.type) ? 1 : static_cast<uint64_t>(range.high() - range.low()) + 1;
  Launch(HarnessKernel::kFill, buffer.count, buffer, buffer.count, buffer.type, Width(buffer), mode,
         seed, first, span, static_cast<float>(range.low()), static_cast<float>(range.high()));
}

void Harness::FillBits(GuardedBuffer& buffer, uint64_t bits) { Fill(buffer, 0, 0, bits, {}); }

void Harness::FillRandom(GuardedBuffer& buffer, const v1::Fill::Random& range, uint64_t seed) {
  Fill(buffer, 1, seed, IsReal(buffer.type) ? 0 : static_cast<int64_t>(range.low()), range);
}

void Harness::FillSmallIntegers(GuardedBuffer& buffer, uint64_t seed) {
  Fill(buffer, 2, seed, 0, {});
}

void Harness::FillSpikes(GuardedBuffer& buffer, uint64_t seed, uint64_t peak, double top) {
  Launch(HarnessKernel::kSpikes, buffer.count, buffer, buffer.count, buffer.type, Width(buffer),
         seed, peak, static_cast<float>(top));
}

void Harness::GatherSizes(const Expectation& expectation, uint32_t draws) {
  const auto& [expected, initial, sizes] = expectation;
  Launch(HarnessKernel::kGatherSizes, expected.count, *sizes, expected,
         initial != nullptr ? *initial : expected, uint32_t{initial != nullptr}, expected.count,
         expected.type, Width(expected), draws);
}

void Harness::Poison(GuardedBuffer& buffer, const GuardedBuffer& expected) {
  Launch(HarnessKernel::kPoison, buffer.count, buffer, expected, buffer.count, buffer.type,
         Width(buffer));
}

uint32_t Harness::NextReading() {
  if (readings_ == kMaxReadings) throw Error("too many buffers to check");
  if (readings_ == 0) device_.Copy(*report_, *blank_report_);
  return readings_++ * kReadingWords;
}

void Harness::Inspect(const GuardedBuffer& buffer, bool sum, uint32_t at) {
  const uint64_t summed = sum ? buffer.bytes : 0;
  Launch(HarnessKernel::kInspect, std::max<uint64_t>(kGuardBytes, summed / 4), buffer,
         uint64_t{buffer.bytes}, buffer.guard, summed, report_, at);
}

size_t Harness::Inspect(const GuardedBuffer& buffer, bool sum) {
  Inspect(buffer, sum, NextReading());
  return readings_ - 1;
}

size_t Harness::Compare(const GuardedBuffer& buffer, const Expectation& expectation,
                        Comparison how) {
  const auto& [expected, initial, sizes] = expectation;
  Launch(HarnessKernel::kCompare, buffer.count, buffer, expected,
         initial != nullptr ? *initial : expected, uint32_t{initial != nullptr},
         sizes != nullptr ? *sizes : expected, uint32_t{sizes != nullptr}, buffer.count,
         buffer.type, Width(buffer), how.relative, how.absolute, how.of_terms, report_,
         NextReading());
  return readings_ - 1;
}

size_t Harness::CopyStride(const GuardedBuffer& buffer) {
  // What Memory::Slice needs. The rest is taken from the guard zone.
  constexpr size_t kAlignment = 4096;
  static_assert(kAlignment <= kGuardBytes);
  return (buffer.bytes + kAlignment - 1) / kAlignment * kAlignment;
}

void Harness::Replicate(const GuardedBuffer& copies, const GuardedBuffer& buffer, bool check,
                        uint32_t at) {
  const size_t stride = CopyStride(buffer);
  Launch(HarnessKernel::kReplicate, std::min(copies.bytes, 4 * stride), copies, buffer,
         uint64_t{stride / 4}, uint64_t{buffer.bytes / 4},
         static_cast<uint32_t>(copies.bytes / stride), uint32_t{check}, report_, at);
}

void Harness::Replicate(GuardedBuffer& copies, const GuardedBuffer& buffer) {
  Replicate(copies, buffer, false, kSink);
}

size_t Harness::CompareCopies(const GuardedBuffer& copies, const GuardedBuffer& buffer) {
  Replicate(copies, buffer, true, NextReading());
  return readings_ - 1;
}

size_t Harness::Survey(const GuardedBuffer& first, GuardedBuffer& second, uint64_t second_poison) {
  Launch(HarnessKernel::kSurvey, first.count, first, second, first.count, first.type, Width(first),
         kPoison, second_poison, report_, NextReading());
  return readings_ - 1;
}

std::vector<Harness::Reading> Harness::Collect() {
  std::vector<Reading> readings(std::exchange(readings_, 0));
  if (readings.empty()) return readings;
  const std::string bytes = device_.Read(*report_, 0, readings.size() * sizeof(Reading));
  std::memcpy(readings.data(), bytes.data(), bytes.size());
  return readings;
}

double Harness::Probe() {
  constexpr uint32_t kSteps = 50'000;
  uint32_t answer = 1;
  for (uint32_t i = 0; i < kSteps; ++i) answer = (answer ^ (answer >> 7)) * 0x9e3779b9 + i;

  // The first launch may also load the kernel, so only the second is timed.
  Launch(HarnessKernel::kSpin, 1, uint32_t{1}, report_, kSink);
  device_.Synchronize();
  const Stopwatch stopwatch;
  const uint32_t at = NextReading();
  device_.Time([&] { Launch(HarnessKernel::kSpin, 1, kSteps, report_, at); });
  spin_steps_per_us_ = kSteps / std::max(device_.TakeTimes().front(), 10.0);
  if (Collect().back().front() != answer) throw Error("a known-good kernel gave a wrong answer");
  return stopwatch.seconds();
}

double Harness::Canary() {
  constexpr uint32_t kSteps = 25'000;
  // Twice, so that one interruption or a late launch does not count.
  for (int run = 0; run < 2; ++run) {
    device_.Time([&] { Launch(HarnessKernel::kSpin, 1, kSteps, report_, kSink); });
  }
  return std::ranges::min(device_.TakeTimes());
}

void Harness::Hold(double microseconds) {
  // A CPU has no launch latency to hide, and would only lose a core to the delay.
  if (device_.info().profile().is_cpu()) return;
  Launch(HarnessKernel::kSpin, 1, static_cast<uint32_t>(microseconds * spin_steps_per_us_), report_,
         kSink);
}

size_t Harness::displacing_bytes() const {
  // An OpenCL driver may report a nearer cache than the last, or none.
  constexpr size_t kAtLeast = size_t{32} << 20;
  return std::max<size_t>(2 * device_.info().profile().cache_bytes(), kAtLeast);
}

void Harness::PrepareToFlush() {
  if (flush_.whole) return;
  flush_ = Allocate(v1::DATA_TYPE_U32, displacing_bytes() / 4);
  FillBits(flush_, 1);
  device_.Synchronize();
}

void Harness::FlushCache() {
  // Reading leaves clean lines, so the timed kernel does not pay for writing ours back.
  Inspect(flush_, true, kSink);
}

}  // namespace tuner
