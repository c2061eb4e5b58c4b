#include "worker/child/contest.h"

#include <algorithm>
#include <limits>
#include <random>

#include "common/base/statistics.h"
#include "common/base/stopwatch.h"
#include "common/base/text.h"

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

template <typename Entry>
std::vector<Entry*> Pointers(std::vector<Entry>& entries) {
  std::vector<Entry*> pointers;
  pointers.reserve(entries.size());
  for (Entry& entry : entries) pointers.push_back(&entry);
  return pointers;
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
  for (int index = 0; index < lease_.programs_size(); ++index) passed_.add_entries();
  Heat& first = heats_.front();
  Admit(first);
  if (first.entries.empty()) return passed_;
  if (!lease_.has_playoff()) {
    TimeTrial(first);
  } else if (lease_.playoff().brief()) {
    RunBriefPlayoff(first);
  } else {
    RunPlayoff();
  }
  AskLibraries(first);
  for (const Heat& heat : heats_) {
    for (const Entry& entry : heat.entries) {
      passed_.mutable_entries(entry.index)
          ->mutable_samples_us()
          ->Add(entry.samples_us.begin(), entry.samples_us.end());
    }
  }
  return passed_;
}

void Contest::Load(Heat& heat, int index) {
  std::string& unsupported = *passed_.mutable_entries(index)->mutable_unsupported();
  if (!unsupported.empty()) return;
  watchdog_.BlameEntry(index);
  const v1::Program& program = lease_.programs(index);
  Entry& entry = heat.entries.emplace_back(Entry{.index = index});
  try {
    entry.candidate = std::make_unique<Candidate>(
        harness_, request_, program, request_.programs(index), heat.testbed->operands());
    heat.testbed->Verify(*entry.candidate, Surroundings::kNanAroundInputs, deadline_seconds_);
  } catch (const Unsupported& error) {
    unsupported = Excerpt(error.what());
    heat.entries.pop_back();
  }
}

void Contest::Admit(Heat& heat) {
  for (int index = 0; index < lease_.programs_size(); ++index) Load(heat, index);
  const Method method{.timing = lease_.problem().timing(),
                      .deadline_seconds = deadline_seconds_,
                      .brief = lease_.playoff().brief(),
                      .singly = std::ranges::any_of(heat.entries, [](const Entry& entry) {
                        return entry.candidate->needs_restoring();
                      })};
  double least_us = std::numeric_limits<double>::infinity();
  for (Entry& entry : heat.entries) {
    watchdog_.BlameEntry(entry.index);
    entry.timer = std::make_unique<Timer>(harness_, watchdog_, *entry.candidate, method);
    if (!lease_.has_playoff()) heat.testbed->PoisonOutputs();
    entry.estimate_us = entry.timer->Estimate();
    least_us = std::min(least_us, entry.estimate_us);
    // Otherwise the next entry to be checked would be blamed for what this one damaged.
    if (heat.entries.size() > 1 && !method.brief) heat.testbed->Check(*entry.candidate);
  }
  // The events' own time is spread over a batch, so rivals must have batches of one size.
  for (Entry& entry : heat.entries) {
    watchdog_.BlameEntry(entry.index);
    entry.timer->SizeBatches(entry.estimate_us < 2 * least_us ? least_us / entry.estimate_us : 1);
  }
}

void Contest::AskLibraries(const Heat& heat) {
  for (const Entry& entry : heat.entries) {
    LibraryStep* step = entry.candidate->library_step();
    if (step == nullptr) continue;
    watchdog_.BlameEntry(entry.index);
    passed_.mutable_entries(entry.index)->set_solution(step->solution());
    if (entry.index != 0 || !lease_.list_solutions()) continue;
    for (std::string& solution : step->Solutions()) passed_.add_solutions(std::move(solution));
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
      std::ranges::copy(entry.timer->Sample(2), std::back_inserter(samples));
    } while (!is_settled());
  }
  heat.testbed->Check(*entry.candidate);
}

// Where a short kernel's code and buffers happen to lie moves its time by a few percent, for as
// long as they lie there. So each heat loads everything again, beside the earlier heats, unless
// that would be slow or large.
bool Contest::Relocates() const {
  const Testbed& first = *heats_.front().testbed;
  size_t bytes = first.device_bytes();
  for (const Entry& entry : heats_.front().entries) {
    for (const Operand& workspace : entry.candidate->workspaces())
      bytes += workspace.device_bytes();
  }
  const uint64_t memory = harness_.device().info().profile().memory_bytes();
  return !first.is_slow_to_make() && !ModuleCache::Serves(lease_) && bytes < size_t{256} << 20 &&
         (memory == 0 || bytes < memory / 16);
}

// Each heat ends with a check on fresh inputs.
void Contest::RunPlayoff() {
  const bool relocates = Relocates();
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
    if (heat.testbed->Redraw(draw)) {
      VerifyAll(heat, Surroundings::kNan, draw.kind == Draw::Kind::kSmallIntegers);
    }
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
  std::vector<Entry*> order = Pointers(heat.entries);
  std::mt19937_64 rng(seed);
  for (size_t rounds = 0; !is_settled(rounds); ++rounds) {
    // In a fixed order, one entry would always run in another's wake.
    std::ranges::shuffle(order, rng);
    for (Entry* entry : order) TimeOnce(heat, *entry, true);
  }
}

void Contest::TimeOnce(Heat& heat, Entry& entry, bool checks) {
  watchdog_.BlameEntry(entry.index);
  if (checks) heat.testbed->PoisonOutputs();
  entry.samples_us.push_back(entry.timer->Sample(1).front());
  if (checks) heat.testbed->Check(*entry.candidate);
}

// All were checked as they were admitted, and are again in the first and last rounds. The
// first program is the one to beat, so it stays.
void Contest::RunBriefPlayoff(Heat& heat) {
  // A whole model, whose answers are given, gains only a little from a change to one layer.
  const int least_rounds = lease_.problem().has_reference() ? 3 : 11;
  constexpr double kSpareSeconds = 0.006;
  const Stopwatch stopwatch;
  std::vector<Entry*> field = Pointers(heat.entries);
  std::mt19937_64 rng(lease_.id());
  for (int round = 1; round <= least_rounds + 4; ++round) {
    std::ranges::shuffle(field, rng);
    double best_us = std::numeric_limits<double>::infinity();
    for (Entry* entry : field) {
      TimeOnce(heat, *entry, round == 1 || round >= least_rounds);
      best_us = std::min(best_us, Median(entry->samples_us));
    }
    // One sample may have met an interruption.
    const double margin = round == 1 ? 1.3 : 1.08;
    std::erase_if(field, [&](const Entry* entry) {
      return entry->index != 0 && std::ranges::min(entry->samples_us) > margin * best_us;
    });
    const auto is_steady = [](const Entry* entry) { return IsSteady(entry->samples_us); };
    if (round >= least_rounds &&
        (stopwatch.seconds() > kSpareSeconds || std::ranges::all_of(field, is_steady))) {
      return;
    }
  }
}

void Contest::VerifyAll(Heat& heat, Surroundings surroundings, bool exactly) {
  for (const Entry& entry : heat.entries) {
    if (exactly && entry.candidate->rounds_more()) continue;
    watchdog_.BlameEntry(entry.index);
    heat.testbed->Verify(*entry.candidate, surroundings, deadline_seconds_);
  }
}

}  // namespace tuner
