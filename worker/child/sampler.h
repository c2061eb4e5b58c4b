#pragma once

#include <functional>
#include <vector>

#include "worker/child/candidate.h"
#include "worker/child/watchdog.h"

namespace tuner {

// What all rivals of a lease have in common, so that none is timed in a way that favours it.
struct Method {
  v1::Timing timing;
  // For one run.
  double deadline_seconds;
  // Batches are short, and a long run is estimated only once.
  bool brief;
  // Each run has its own pair of events, since something must be restored between runs.
  bool singly;
};

// Times a candidate, or one of its steps, with device events. Its arguments must outlive it.
//
// Cold runs take turns on copies of the cold buffers. If one batch can go through enough copies to
// displace the cache, that is all. Otherwise each run of a batch has a copy of its own, and before
// the batch the cache is flushed and one run on a spare copy brings back all that is not cold.
class Sampler {
 public:
  // A run that is longer hardly notices an interruption, or a cold start.
  static constexpr double kLongUs = 2000;

  // The candidate has already run once, so it is warm.
  Sampler(Harness& harness, Watchdog& watchdog, Candidate& candidate, Candidate::Part part,
          Method method);

  // The microseconds of one run by itself, which overstate a short kernel. Call it first.
  double Estimate();
  // Then this, with that estimate times `scale`, which makes it a close rival's.
  void SizeBatches(double scale);
  // Microseconds a run, for each of `count` batches.
  std::vector<double> Sample(int count);

 private:
  double batch_us() const;
  void QueueSingle();
  void QueueBatches(int count);
  // Queues `runs` runs by `queue`, and returns their events' times.
  std::vector<double> Measure(int runs, const std::function<void()>& queue);

  Harness& harness_;
  Watchdog& watchdog_;
  Candidate& candidate_;
  const Candidate::Part part_;
  const Method method_;
  // How many copies of the cold buffers would displace the cache.
  size_t enough_copies_ = 1;

  double estimate_us_ = 0;
  int batch_ = 1;
  size_t copies_ = 1;
  bool flushes_ = false;
  bool warms_up_ = false;
  std::function<void()> recorded_batch_;
  // What it costs the host to queue one run.
  double queueing_us_ = 20;
};

}  // namespace tuner
