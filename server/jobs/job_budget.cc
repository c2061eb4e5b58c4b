#include "server/jobs/job_budget.h"

#include <algorithm>
#include <cmath>

#include "server/jobs/limits.h"

namespace tuner {
namespace {

// Left to end by themselves, the parts of a large model would take several times as long, for a few
// percent. With starting, uploading and the last playoff, the user then waits under 90 s.
constexpr double kUsualModelSeconds = 75;
// What a model keeps for its parts' last playoffs and for swapping.
constexpr double kModelShare = 0.15;
constexpr double kMostModelSeconds = 60;
// However many followers wait, their anchors get this share of the time.
constexpr double kLeastSearchShare = 0.15;

}  // namespace

JobBudget::JobBudget(const v1::JobSpec& spec)
    : trials_(spec.options().trials() > 0 ? spec.options().trials() : kMaxTrialsOfJob),
      seconds_(spec.options().seconds()),
      is_open_(spec.options().trials() == 0 && seconds_ == 0 &&
               spec.options().policy() != v1::SEARCH_POLICY_EXHAUSTIVE) {
  if (std::ranges::none_of(spec.work(), &v1::Work::has_model)) return;
  if (is_open_) seconds_ = kUsualModelSeconds;
  model_seconds_ = std::min(kModelShare * seconds_, kMostModelSeconds);
}

void JobBudget::NoteFollower(double device_seconds) {
  constexpr double kMemory = 50;
  brief_seconds_ += (device_seconds - brief_seconds_) / kMemory;
}

void JobBudget::NotePlayoff(double device_seconds) {
  playoff_seconds_ += (device_seconds - playoff_seconds_) / (playoff_seconds_ > 0 ? 4 : 1);
}

bool JobBudget::CannotAfford(size_t playoffs) const {
  // A budget of a few seconds is no reason to check less.
  constexpr double kTolerableSeconds = 5;
  const double seconds = playoff_seconds_ * static_cast<double>(playoffs) /
                         static_cast<double>(std::max<size_t>(devices_, 1));
  return seconds > std::max(SecondsLeft() - model_seconds_ / 2, kTolerableSeconds);
}

double JobBudget::SecondsFor(size_t followers) const {
  return brief_seconds_ * static_cast<double>(followers) /
         static_cast<double>(std::max<size_t>(devices_, 1));
}

double JobBudget::SecondsLeft() const {
  // The allowance is for rounding in sums of shares.
  return seconds_ > 0 ? seconds_ - (own_seconds_ + other_seconds_ + 1e-6) : HUGE_VAL;
}

double JobBudget::SearchSecondsLeft(size_t followers) const {
  return SecondsLeft() - model_seconds_ -
         std::min(SecondsFor(followers), (1 - kLeastSearchShare) * seconds_);
}

}  // namespace tuner
