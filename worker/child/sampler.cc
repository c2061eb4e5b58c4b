#include "worker/child/sampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "common/base/stopwatch.h"

namespace tuner {
namespace {

// About what a pair of events adds. It only sizes batches, and is never taken off a result.
constexpr double kEventsUs = 4;
constexpr double kBatchUs = 300;
constexpr double kBriefBatchUs = 150;
constexpr double kMaxBatch = 100;
constexpr double kMaxRunsAlone = 8;
constexpr double kMaxHoldUs = 3000;
// No device starts and ends a kernel in less.
constexpr double kShortestUs = 0.01;

}  // namespace

Sampler::Sampler(Harness& harness, Watchdog& watchdog, Candidate& candidate, Candidate::Part part,
                 Method method)
    : harness_(harness), watchdog_(watchdog), candidate_(candidate), part_(part), method_(method) {
  if (method.timing != v1::TIMING_COLD) return;
  const size_t bytes = candidate.ColdBytes(part);
  if (bytes != 0) enough_copies_ = harness.displacing_bytes() / bytes + 1;
  flushes_ = method.singly || enough_copies_ > 1;
  // Allocating must not count against the candidate's deadline.
  if (flushes_) harness.PrepareToFlush();
}

double Sampler::batch_us() const { return method_.brief ? kBriefBatchUs : kBatchUs; }

void Sampler::QueueSingle() {
  candidate_.Restore();
  for (size_t step = 0; method_.singly && step < part_.value_or(0); ++step) candidate_.Run(step);
  if (flushes_) harness_.FlushCache();
  harness_.device().Time([&] { candidate_.Run(part_); });
}

std::vector<double> Sampler::Measure(int runs, const std::function<void()>& queue) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    // Restoring and flushing are not the candidate's time, and can be slow on a CPU.
    const double upkeep_seconds = method_.singly || flushes_ ? 0.25 : 0;
    watchdog_.Allow(method_.deadline_seconds + runs * 4e-6 * estimate_us_ +
                    upkeep_seconds * (method_.singly ? runs : 8));
    // With the queue held, the device never waits for the host between two events.
    harness_.Hold(std::min(30 + 1.5 * runs * queueing_us_, kMaxHoldUs));
    const Stopwatch queueing;
    queue();
    queueing_us_ = 1e6 * queueing.seconds() / runs;
    std::vector<double> times = harness_.device().TakeTimes();
    watchdog_.Allow(kPatientSeconds);
    const auto is_possible = [](double us) { return std::isfinite(us) && us >= kShortestUs; };
    if (std::ranges::all_of(times, is_possible)) return times;
  }
  throw Failure(v1::OUTCOME_CRASH, "the device's events gave an impossible time, three times over");
}

double Sampler::Estimate() {
  const auto once = [&] { return Measure(1, [&] { QueueSingle(); }).front(); };
  estimate_us_ = once();
  if (estimate_us_ < kLongUs && !method_.brief) estimate_us_ = std::min(estimate_us_, once());
  return estimate_us_;
}

void Sampler::SizeBatches(double scale) {
  const double run_us = std::max(scale * estimate_us_ - kEventsUs, 1.0);
  batch_ = static_cast<int>(
      std::clamp(batch_us() / run_us, 1.0, method_.singly ? kMaxRunsAlone : kMaxBatch));
  if (method_.singly) return;
  // Whatever ran last has displaced this candidate's code and data. A long run does not notice.
  warms_up_ = run_us < (method_.timing == v1::TIMING_COLD ? batch_us() : kLongUs);
  if (warms_up_) copies_ = std::min<size_t>(enough_copies_, batch_ + 1);
  if (copies_ > 1) {
    // A step that reads little would otherwise have all the other steps' buffers copied many times.
    const size_t most = 2 * harness_.displacing_bytes() / candidate_.ColdBytes({}) + 2;
    if (copies_ > most) {
      copies_ = most;
      batch_ = static_cast<int>(most) - 1;
    }
  }
  flushes_ = copies_ < enough_copies_;
  if (!flushes_) batch_ = static_cast<int>((batch_ + copies_ - 1) / copies_ * copies_);
  candidate_.Replicate(copies_);
}

void Sampler::QueueBatches(int count) {
  if (warms_up_ && !flushes_) recorded_batch_();
  for (int sample = 0; sample < count; ++sample) {
    if (flushes_) harness_.FlushCache();
    if (warms_up_ && flushes_) candidate_.Run(part_, copies_ - 1);
    harness_.device().Time(recorded_batch_);
  }
}

std::vector<double> Sampler::Sample(int count) {
  std::vector<double> samples;
  if (method_.singly) {
    const std::vector<double> times = Measure(count * batch_, [&] {
      for (int run = 0; run < count * batch_; ++run) QueueSingle();
    });
    for (auto first = times.begin(); first != times.end(); first += batch_) {
      samples.push_back(std::accumulate(first, first + batch_, 0.0) / batch_);
    }
    return samples;
  }

  candidate_.Replicate(copies_);
  if (!recorded_batch_) {
    recorded_batch_ = harness_.device().Record(
        [&candidate = candidate_, part = part_, batch = batch_, copies = copies_] {
          for (int run = 0; run < batch; ++run) candidate.Run(part, run % copies);
        });
  }
  samples = Measure((count + 1) * batch_, [&] { QueueBatches(count); });
  for (double& sample : samples) sample /= batch_;
  return samples;
}

}  // namespace tuner
