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

bool IsSteady(const std::vector<double>& samples) {
  return MedianError(samples) < 0.005 * Median(samples);
}

}  // namespace

Contest::Contest(Harness& harness, Watchdog& watchdog, Testbed& testbed,
                 const v1::ChildRequest::Run& request)
    : harness_(harness),
      watchdog_(watchdog),
      request_(request),
      lease_(request.lease()),
      deadline_seconds_(LaunchDeadline(lease_, testbed.reference_seconds())) {
  heats_.push_back({.testbed = &testbed});
}

v1::LeaseResult::Passed Contest::Run() {
  Admit(heats_.back());
  if (lease_.has_playoff()) {
    RunPlayoff();
  } else {
    TimeTrial(heats_.back());
  }
  v1::LeaseResult::Passed passed;
  for (int index = 0; index < lease_.programs_size(); ++index) {
    auto& samples = *passed.add_entries()->mutable_samples_us();
    for (const Heat& heat : heats_) {
      samples.Add(heat.entries[index].samples_us.begin(), heat.entries[index].samples_us.end());
    }
  }
  return passed;
}

void Contest::Admit(Heat& heat) {
  for (int index = 0; index < lease_.programs_size(); ++index) {
    watchdog_.BlameEntry(index);
    Entry& entry = heat.entries.emplace_back();
    entry.candidate =
        std::make_unique<Candidate>(harness_, lease_.programs(index), request_.programs(index),
                                    request_.blob_directory(), heat.testbed->operands());
    heat.testbed->Verify(*entry.candidate, Surroundings::kNanAroundInputs, deadline_seconds_);
    entry.sampler = std::make_unique<Sampler>(harness_, watchdog_, *entry.candidate,
                                              lease_.problem().timing(), deadline_seconds_);
    heat.testbed->PoisonOutputs();
    entry.estimate_us = entry.sampler->Estimate();
  }
  // The events' own time is spread over a batch, so rivals must have batches of one size.
  const double least_us =
      std::ranges::min_element(heat.entries, {}, &Entry::estimate_us)->estimate_us;
  for (Entry& entry : heat.entries) {
    entry.sampler->SizeBatches(entry.estimate_us < 2 * least_us ? least_us : entry.estimate_us);
  }
}

void Contest::TimeTrial(Heat& heat) {
  Entry& entry = heat.entries.front();
  std::vector<double>& samples = entry.samples_us;
  const double best_us = lease_.trial().best_us();
  // A lone run includes the events' own few microseconds, and may have met an interruption.
  const bool is_long = entry.estimate_us > Sampler::kLongUs;
  if (best_us > 0 && is_long && entry.estimate_us > 3 * best_us) {
    samples = {entry.estimate_us};
  } else {
    const Stopwatch stopwatch;
    const auto is_settled = [&] {
      const bool loses = best_us > 0 && std::ranges::min(samples) > 1.1 * best_us;
      return loses || (samples.size() >= 4 && IsSteady(samples)) || samples.size() >= 12 ||
             stopwatch.seconds() > 0.1;
    };
    do {
      std::ranges::copy(entry.sampler->Sample(2), std::back_inserter(samples));
    } while (!is_settled());
  }
  heat.testbed->Check(*entry.candidate);
}

// Where a short kernel's code and buffers happen to lie moves its time by a few percent, for as
// long as they lie there. So each heat loads everything again, beside the earlier heats, unless
// that would be slow or large. Each heat ends with a check on fresh inputs.
void Contest::RunPlayoff() {
  const Testbed& first = *heats_.front().testbed;
  size_t bytes = first.device_bytes();
  for (const Entry& entry : heats_.front().entries) {
    for (const Operand& workspace : entry.candidate->workspaces())
      bytes += workspace.device_bytes();
  }
  const uint64_t memory = harness_.device().info().profile().memory_bytes();
  const bool relocates = first.reference_seconds().value_or(0) < 0.02 &&
                         bytes < size_t{256} << 20 && (memory == 0 || bytes < memory / 16);

  const uint64_t own_seed = lease_.problem().seed();
  uint64_t seed = own_seed;
  for (const Surroundings surroundings :
       {Surroundings::kNan, Surroundings::kHuge, Surroundings::kHugeNegative, Surroundings::kCalm,
        Surroundings::kNan}) {
    if (relocates && seed != own_seed) {
      watchdog_.BlameNobody();
      Heat& next = heats_.emplace_back();
      next.own_testbed = std::make_unique<Testbed>(harness_, watchdog_, request_);
      next.testbed = next.own_testbed.get();
      next.testbed->Prepare();
      Admit(next);
    }
    Heat& heat = heats_.back();
    TimeRounds(heat, ++seed);
    if (heat.testbed->can_redraw() && !heat.testbed->Redraw({.seed = seed})) {
      heat.testbed->Redraw({.seed = own_seed});
    }
    VerifyAll(heat, surroundings);
  }
  CheckOnSpecialInputs(heats_.back(), seed);
}

void Contest::CheckOnSpecialInputs(Heat& heat, uint64_t seed) {
  const auto check = [&](Draw draw) {
    if (heat.testbed->Redraw(draw)) VerifyAll(heat, Surroundings::kNan);
  };
  if (lease_.problem().exact_on_integers()) {
    check({.seed = ++seed, .kind = Draw::Kind::kSmallIntegers});
  } else if (heat.testbed->reduces()) {
    for (const double peak : {1.0, 0.0, 0.61}) {
      for (const bool negative : {false, true})
        check({++seed, Draw::Kind::kSpikes, peak, negative});
    }
  }
}

void Contest::TimeRounds(Heat& heat, uint64_t seed) {
  const Stopwatch stopwatch;
  const auto is_settled = [&](size_t rounds) {
    if (rounds < 2) return false;
    const auto is_steady = [](const Entry& entry) { return IsSteady(entry.samples_us); };
    return rounds >= 12 || stopwatch.seconds() > 0.2 ||
           (rounds >= 3 && std::ranges::all_of(heat.entries, is_steady));
  };
  std::vector<int> order(heat.entries.size());
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 rng(seed);
  for (size_t rounds = 0; !is_settled(rounds); ++rounds) {
    // In a fixed order, one entry would always run in another's wake.
    std::shuffle(order.begin(), order.end(), rng);
    for (const int index : order) {
      Entry& entry = heat.entries[index];
      watchdog_.BlameEntry(index);
      heat.testbed->PoisonOutputs();
      entry.samples_us.push_back(entry.sampler->Sample(1).front());
      heat.testbed->Check(*entry.candidate);
    }
  }
}

void Contest::VerifyAll(Heat& heat, Surroundings surroundings) {
  for (size_t index = 0; index < heat.entries.size(); ++index) {
    watchdog_.BlameEntry(static_cast<int>(index));
    heat.testbed->Verify(*heat.entries[index].candidate, surroundings, deadline_seconds_);
  }
}

}  // namespace tuner
