#pragma once

#include <cstddef>
#include <optional>

namespace tuner {

// How one task's search has gone, for sharing a job's budget among its tasks.
class Progress {
 public:
  // Takes each result in order: its time, or nothing for a failure.
  void Record(std::optional<double> time);

  // The time that one more trial is expected to save, with `in_flight` already under way. The job
  // gives its next trial to the task for which this, times the task's weight, is greatest.
  double ExpectedGain(int in_flight) const;

  // The same for trials that learn nothing from each other, after `started` of them.
  double UsualGain(size_t started) const;

  size_t trials() const { return trials_; }
  size_t trials_since_best() const { return trials_ - best_trials_; }

  // Whether progress has ended, for a job with no budget. It depends on the results alone.
  bool Converged() const;

 private:
  int trials_ = 0;
  std::optional<double> best_;
  int best_trials_ = 0;
  // The best time, and the number of trials, when the best last fell by more than noise.
  double milestone_ = 0;
  int milestone_trials_ = 0;
  // A fading sum of the falls of the best time's logarithm.
  double recent_gain_ = 0;
};

}  // namespace tuner
