#include "server/jobs/playoff.h"

#include "common/base/statistics.h"

namespace tuner {

double TimeOf(const v1::LeaseResult::Passed::Entry& entry) {
  return Median({entry.samples_us().begin(), entry.samples_us().end()});
}

bool Standing::Beats(const Standing& other, double least_gain) const {
  constexpr double kStandardErrors = 3;
  // Pairing the rounds cancels what drifts, such as the clock and the temperature.
  std::vector<double> gains(std::min(entry.samples_us_size(), other.entry.samples_us_size()));
  for (int round = 0; double& gain : gains) {
    gain = std::log(other.entry.samples_us(round) / entry.samples_us(round));
    ++round;
  }
  return Median(gains) > std::max(least_gain, kStandardErrors * MedianError(gains));
}

const Standing* PickWinner(std::span<const Standing> standings, const Standing* baseline) {
  const Standing* winner = baseline;
  for (const Standing& standing : standings) {
    if ((winner == nullptr || standing.time_us() < winner->time_us()) &&
        (baseline == nullptr || standing.Beats(*baseline))) {
      winner = &standing;
    }
  }
  return winner;
}

}  // namespace tuner
