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
constexpr double kMaxBatch = 100;
constexpr double kMaxRunsAlone = 8;
constexpr double kMaxHoldUs = 3000;
// No device starts and ends a kernel in less.
constexpr double kShortestUs = 0.01;

}  // namespace

Sampler::Sampler(Harness& harness, Watchdog& watchdog, Candidate& candidate, v1::Timing timing,
                 double deadline_seconds)
    : harness_(harness),
      watchdog_(watchdog),
      candidate_(candidate),
      timing_(timing),
      deadline_seconds_(deadline_seconds) {
  if (timing == v1::TIMING_COLD) {
    // The first flush allocates, which must not count against the candidate's deadline.
    harness_.FlushCache();
    harness_.device().Synchronize();
  }
}

bool Sampler::runs_alone() const {
  return timing_ == v1::TIMING_COLD || candidate_.needs_restoring();
}

void Sampler::QueueAlone() {
  candidate_.Restore();
  if (timing_ == v1::TIMING_COLD) harness_.FlushCache();
  harness_.device().Time([&] { candidate_.Run(); });
}

std::vector<double> Sampler::Measure(int runs, const std::function<void()>& queue) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    // Restoring and flushing are not the candidate's time, and can be slow on a CPU.
    const double upkeep_seconds = runs_alone() ? 0.25 : 0;
    watchdog_.Allow(deadline_seconds_ + runs * (4e-6 * estimate_us_ + upkeep_seconds));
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
  const auto once = [&] { return Measure(1, [&] { QueueAlone(); }).front(); };
  estimate_us_ = once();
  if (estimate_us_ < kLongUs) estimate_us_ = std::min(estimate_us_, once());
  return estimate_us_;
}

void Sampler::SizeBatches(double estimate_us) {
  const double run_us = std::max(estimate_us - kEventsUs, 1.0);
  batch_ = static_cast<int>(
      std::clamp(kBatchUs / run_us, 1.0, runs_alone() ? kMaxRunsAlone : kMaxBatch));
}

std::vector<double> Sampler::Sample(int count) {
  Device& device = harness_.device();
  std::vector<double> samples;
  if (runs_alone()) {
    const std::vector<double> times = Measure(count * batch_, [&] {
      for (int run = 0; run < count * batch_; ++run) QueueAlone();
    });
    for (auto first = times.begin(); first != times.end(); first += batch_) {
      samples.push_back(std::accumulate(first, first + batch_, 0.0) / batch_);
    }
    return samples;
  }

  if (!recorded_batch_) {
    recorded_batch_ = device.Record([&candidate = candidate_, batch = batch_] {
      for (int run = 0; run < batch; ++run) candidate.Run();
    });
  }
  samples = Measure((count + 1) * batch_, [&] {
    // Whatever ran last has displaced this candidate's code and data. A long run does not notice.
    if (estimate_us_ < kLongUs) recorded_batch_();
    for (int sample = 0; sample < count; ++sample) device.Time(recorded_batch_);
  });
  for (double& sample : samples) sample /= batch_;
  return samples;
}

}  // namespace tuner
