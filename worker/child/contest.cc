#include "worker/child/contest.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "common/base/statistics.h"
#include "common/base/stopwatch.h"

namespace tuner {
namespace {

double LaunchDeadline(const v1::Lease& lease, std::optional<double> reference_seconds) {
  if (lease.has_timeout_seconds()) return lease.timeout_seconds();
  const std::optional<double> usual =
      lease.has_baseline_us() ? lease.baseline_us() * 1e-6 : reference_seconds;
  if (lease.patient() || !usual) return kPatientSeconds;
  return 2 + 20 * *usual;
}

}  // namespace

Contest::Contest(Harness& harness, Watchdog& watchdog, Testbed& testbed,
                 const v1::ChildRequest::Run& request)
    : harness_(harness),
      watchdog_(watchdog),
      testbed_(testbed),
      request_(request),
      lease_(request.lease()),
      deadline_seconds_(LaunchDeadline(lease_, testbed.reference_seconds())) {}

v1::LeaseResult::Passed Contest::Run() {
  for (int index = 0; index < lease_.programs_size(); ++index) Admit(index);
  if (lease_.has_playoff()) {
    TimePlayoff();
    CheckFinalists();
  } else {
    TimeTrial();
  }
  v1::LeaseResult::Passed passed;
  for (const Entry& entry : entries_) {
    passed.add_entries()->mutable_samples_us()->Add(entry.samples_us.begin(),
                                                    entry.samples_us.end());
  }
  return passed;
}

void Contest::Admit(int index) {
  watchdog_.BlameEntry(index);
  Entry& entry = entries_.emplace_back();
  entry.candidate =
      std::make_unique<Candidate>(harness_, lease_.programs(index), request_.programs(index),
                                  request_.blob_directory(), testbed_.operands());
  testbed_.Verify(*entry.candidate, Surroundings::kNanAroundInputs, deadline_seconds_);
  entry.sampler = std::make_unique<Sampler>(harness_, watchdog_, *entry.candidate,
                                            lease_.problem().timing(), deadline_seconds_);
  testbed_.PoisonOutputs();
  entry.estimate_us = entry.sampler->Estimate();
}

void Contest::TimeTrial() {
  Entry& entry = entries_.front();
  std::vector<double>& samples = entry.samples_us;
  const double best_us = lease_.trial().best_us();
  // A lone run includes the events' own few microseconds, and may have met an interruption.
  const bool is_long = entry.estimate_us > 2000;
  if (best_us > 0 && is_long && entry.estimate_us > 3 * best_us) {
    samples = {entry.estimate_us};
  } else {
    const Stopwatch stopwatch;
    const auto is_settled = [&] {
      const bool loses = best_us > 0 && std::ranges::min(samples) > 1.1 * best_us;
      const bool is_steady = samples.size() >= 4 && MedianError(samples) < 0.005 * Median(samples);
      return loses || is_steady || samples.size() >= 12 || stopwatch.seconds() > 0.1;
    };
    do {
      std::ranges::copy(entry.sampler->Sample(2), std::back_inserter(samples));
    } while (!is_settled());
  }
  testbed_.Check(*entry.candidate);
}

void Contest::TimePlayoff() {
  constexpr size_t kFewestRounds = 7;
  constexpr size_t kUsualRounds = 13;
  constexpr size_t kMostRounds = 61;
  const Stopwatch stopwatch;
  const auto is_settled = [&](size_t rounds) {
    const bool is_steady =
        rounds >= kUsualRounds && std::ranges::all_of(entries_, [](const Entry& entry) {
          return MedianError(entry.samples_us) < 0.004 * Median(entry.samples_us);
        });
    return is_steady || rounds >= kMostRounds ||
           (rounds >= kFewestRounds && stopwatch.seconds() > 1);
  };

  std::vector<int> order(entries_.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 rng(lease_.problem().seed());
  for (size_t rounds = 0; !is_settled(rounds); ++rounds) {
    // In a fixed order, one entry would always run in another's wake.
    std::shuffle(order.begin(), order.end(), rng);
    for (const int index : order) {
      Entry& entry = entries_[index];
      watchdog_.BlameEntry(index);
      testbed_.PoisonOutputs();
      entry.samples_us.push_back(entry.sampler->Sample(1).front());
      testbed_.Check(*entry.candidate);
    }
  }
}

void Contest::CheckFinalists() {
  const auto verify_all = [&](Surroundings surroundings) {
    for (size_t index = 0; index < entries_.size(); ++index) {
      watchdog_.BlameEntry(static_cast<int>(index));
      testbed_.Verify(*entries_[index].candidate, surroundings, deadline_seconds_);
    }
  };
  const uint64_t own_seed = lease_.problem().seed();
  uint64_t seed = own_seed;
  for (const Surroundings surroundings :
       {Surroundings::kNan, Surroundings::kHuge, Surroundings::kHugeNegative}) {
    if (testbed_.can_redraw() && !testbed_.Redraw({.seed = ++seed})) {
      testbed_.Redraw({.seed = own_seed});
    }
    verify_all(surroundings);
  }
  if (lease_.problem().exact_on_integers() &&
      testbed_.Redraw({.seed = ++seed, .small_integers = true})) {
    verify_all(Surroundings::kNan);
  }
}

}  // namespace tuner
