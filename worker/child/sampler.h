#pragma once

#include <functional>
#include <vector>

#include "worker/child/candidate.h"
#include "worker/child/watchdog.h"

namespace tuner {

// Times one candidate with device events. Trials, playoffs and baselines all use it, so that none
// is timed in a way that favours it. Its arguments must outlive it.
class Sampler {
 public:
  // A run that is longer hardly notices an interruption, or a cold start.
  static constexpr double kLongUs = 2000;

  // The candidate has already run once, so it is warm.
  Sampler(Harness& harness, Watchdog& watchdog, Candidate& candidate, v1::Timing timing,
          double deadline_seconds);

  // The microseconds of one run by itself, which overstate a short kernel. Call it first.
  double Estimate();
  // Then this, with that estimate or a rival's.
  void SizeBatches(double estimate_us);
  // Microseconds a run, for each of `count` batches.
  std::vector<double> Sample(int count);

 private:
  bool runs_alone() const;
  void QueueAlone();
  // Queues `runs` runs by `queue`, and returns their events' times.
  std::vector<double> Measure(int runs, const std::function<void()>& queue);

  Harness& harness_;
  Watchdog& watchdog_;
  Candidate& candidate_;
  const v1::Timing timing_;
  const double deadline_seconds_;

  double estimate_us_ = 0;
  int batch_ = 1;
  std::function<void()> recorded_batch_;
  // What it costs the host to queue one run.
  double queueing_us_ = 20;
};

}  // namespace tuner
