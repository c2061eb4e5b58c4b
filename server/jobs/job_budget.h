#pragma once

#include <cstddef>
#include <cstdint>

#include "tuner/v1/job.pb.h"

namespace tuner {

// A job's trials and time, and what its searches must leave for the work that comes after them.
class JobBudget {
 public:
  explicit JobBudget(const v1::JobSpec& spec);

  uint64_t trials() const { return trials_; }
  // 0 if there is no limit. A model has one even if the user gave none.
  double seconds() const { return seconds_; }
  // Whether the user gave no budget, so that each search ends when its progress has.
  bool is_open() const { return is_open_; }

  // Time that this job, or earlier ones, have spent on its searches.
  void Spend(double seconds) { own_seconds_ += seconds; }
  void Inherit(double seconds) { other_seconds_ += seconds; }
  double own_seconds() const { return own_seconds_; }
  // Time after the searches have ended, which a later job does not inherit.
  void SpendAfterSearch(double seconds) { other_seconds_ += seconds; }

  void set_devices(size_t devices) { devices_ = devices; }
  // What the playoffs of followers, and of searches, have cost.
  void NoteFollower(double device_seconds);
  void NotePlayoff(double device_seconds);

  // These are infinite if there is no limit.
  double SecondsLeft() const;
  double SearchSecondsLeft(size_t followers) const;
  // Whether that many brief playoffs would overrun the time.
  bool IsBehind(size_t followers) const { return SecondsFor(followers) > SecondsLeft(); }
  // Whether that many full playoffs would, or would leave a model no time to swap.
  bool CannotAfford(size_t playoffs) const;

 private:
  double SecondsFor(size_t followers) const;

  uint64_t trials_;
  double seconds_;
  bool is_open_;
  double model_seconds_ = 0;
  double own_seconds_ = 0;
  double other_seconds_ = 0;
  size_t devices_ = 1;
  double brief_seconds_ = 0.04;
  double playoff_seconds_ = 0;
};

}  // namespace tuner
