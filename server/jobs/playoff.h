#pragma once

#include <span>
#include <vector>

#include "server/jobs/candidate.h"
#include "tuner/v1/lease.pb.h"

namespace tuner {

// Where code and buffers happen to lie moves a time by this much, steadily enough to pass for real.
inline constexpr double kLeastGain = 0.01;

double TimeOf(const v1::LeaseResult::Passed::Entry& entry);

// How a candidate fared in a playoff that it passed.
struct Standing {
  double time_us() const { return TimeOf(entry); }
  // Whether it is faster round for round, by more than the noise of those rounds explains.
  bool Beats(const Standing& other, double least_gain = kLeastGain) const;

  Candidate candidate;
  v1::LeaseResult::Passed::Entry entry;
};

// The fastest, or null if there is none. With a baseline, that or the fastest that beats it.
const Standing* PickWinner(std::span<const Standing> standings, const Standing* baseline);

}  // namespace tuner
