#include "server/jobs/playoff.h"

#include "common/base/statistics.h"

namespace tuner {
namespace {

using Entry = v1::LeaseResult::Passed::Entry;

// Where code and buffers happen to lie moves a time by this much, steadily enough to pass for real.
constexpr double kLeastGain = 0.01;
constexpr double kStandardErrors = 3;

bool Beats(const Entry& entry, const Entry& baseline) {
  // Pairing the rounds cancels what drifts, such as the clock and the temperature.
  std::vector<double> gains;
  for (int round = 0; round < std::min(entry.samples_us_size(), baseline.samples_us_size());
       ++round) {
    gains.push_back(std::log(baseline.samples_us(round) / entry.samples_us(round)));
  }
  return Median(gains) > std::max(kLeastGain, kStandardErrors * MedianError(gains));
}

}  // namespace

double TimeOf(const Entry& entry) {
  return Median({entry.samples_us().begin(), entry.samples_us().end()});
}

int PickWinner(const v1::LeaseResult::Passed& playoff, bool has_baseline) {
  int winner = 0;
  for (int index = 1; index < playoff.entries_size(); ++index) {
    const Entry& entry = playoff.entries(index);
    if (TimeOf(entry) < TimeOf(playoff.entries(winner)) &&
        (!has_baseline || Beats(entry, playoff.entries(0)))) {
      winner = index;
    }
  }
  return winner;
}

}  // namespace tuner
