#include "worker/child/timer.h"

namespace tuner {

Timer::Timer(Harness& harness, Watchdog& watchdog, Candidate& candidate, Method method)
    : candidate_(candidate) {
  for (int step = 0; step < candidate.program().steps_size(); ++step) {
    const double weight = candidate.program().steps(step).weight();
    if (weight > 0) terms_.push_back({{harness, watchdog, candidate, step, method}, weight});
  }
  times_apart_ = !terms_.empty();
  if (!times_apart_) terms_.push_back({{harness, watchdog, candidate, std::nullopt, method}, 1});
}

// A step that has run many times by itself may have left anything.
void Timer::RunWholeAgain() {
  if (!times_apart_) return;
  candidate_.SetupAgain();
  candidate_.Run();
}

double Timer::Estimate() {
  double sum = 0;
  for (Term& term : terms_) {
    sum += term.weight * term.sampler.Estimate();
    RunWholeAgain();
  }
  return sum;
}

void Timer::SizeBatches(double scale) {
  for (Term& term : terms_) term.sampler.SizeBatches(scale);
}

std::vector<double> Timer::Sample(int count) {
  std::vector<double> sums(count);
  for (Term& term : terms_) {
    const std::vector<double> samples = term.sampler.Sample(count);
    for (int i = 0; i < count; ++i) sums[i] += term.weight * samples[i];
    RunWholeAgain();
  }
  return sums;
}

}  // namespace tuner
