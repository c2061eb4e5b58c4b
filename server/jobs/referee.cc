#include "server/jobs/referee.h"

#include <algorithm>

#include "common/data/deadlines.h"
#include "server/jobs/limits.h"

namespace tuner {
namespace {

constexpr int kMaxBaselineTimeouts = 3;
// Thousands of tasks must fit in one message, so a brief playoff's result leaves out those that are
// this many times slower than the best of their library, or of our own.
constexpr double kAlsoRan = 1.05;

const Standing* StandingOf(const std::vector<Standing>& standings,
                           const std::optional<Candidate>& candidate) {
  const auto found = std::ranges::find_if(
      standings, [&](const Standing& standing) { return standing.candidate == candidate; });
  return found == standings.end() ? nullptr : &*found;
}

}  // namespace

std::optional<Offer> Referee::Call(const std::vector<Candidate>& line_up, bool brief) {
  Offer offer = journal_.NewOffer({});
  for (const Candidate& candidate : line_up) {
    try {
      *offer.lease.add_programs() = journal_.entrants().Build(candidate);
    } catch (const InputError& error) {
      // It was found for another shape, and is not to blame for not fitting this one.
      if (!candidate.guest.empty()) {
        journal_.MarkUnsupported(candidate, error.what());
      } else {
        journal_.Disqualify(candidate, v1::OUTCOME_COMPILE_ERROR, error.what(), {});
      }
      return std::nullopt;
    }
    *offer.ticket.add_points() = candidate.ToPoint();
    if (const auto time = journal_.ledger().TimeOf(candidate)) {
      offer.lease.set_baseline_us(std::max(offer.lease.baseline_us(), *time));
    }
  }
  offer.ticket.set_playoff(true);
  offer.lease.mutable_playoff()->set_brief(brief);
  const double timeout = journal_.place().options.launch_timeout_seconds();
  if (journal_.place().work.has_model() && timeout <= kPatientSeconds) {
    // Each of its kernels has passed alone, and a timeout is meant for one of them.
    offer.lease.set_patient(true);
  } else if (timeout > (brief ? 0 : kPatientSeconds)) {
    offer.lease.set_timeout_seconds(timeout);
  }
  awaited_ = line_up;
  is_leased_ = true;
  return offer;
}

bool Referee::Awaits(const v1::Ticket& ticket) const {
  return journal_.Recognizes(ticket) && ticket.playoff() && CandidatesOf(ticket) == awaited_;
}

void Referee::Return() {
  is_leased_ = false;
  ++setbacks_;
}

std::optional<std::vector<Standing>> Referee::Record(const v1::Ticket& ticket,
                                                     const v1::LeaseResult& result,
                                                     const v1::Trial& trial) {
  if (result.has_declined()) {
    if (++declines_ >= kMaxDeclines) throw Error("{}", result.declined().reason());
    Return();
    return std::nullopt;
  }
  is_leased_ = false;
  awaited_.clear();
  if (result.has_passed()) return Admit(ticket, result.passed(), trial);
  const v1::LeaseResult::Failed& failed = result.failed();
  if (failed.has_entry()) {
    RecordFailure(Candidate::Of(ticket.points(static_cast<int>(failed.entry()))), failed, trial);
  } else {
    journal_.FailReference(failed.outcome(), failed.detail());
  }
  return std::nullopt;
}

void Referee::RecordFailure(const Candidate& candidate, const v1::LeaseResult::Failed& failed,
                            const v1::Trial& trial) {
  // A host that stalls looks the same, and losing the baseline could fail the task for good.
  if (failed.outcome() == v1::OUTCOME_TIMEOUT && candidate == journal_.Baseline() &&
      ++baseline_timeouts_ < kMaxBaselineTimeouts) {
    return;
  }
  journal_.Disqualify(candidate, failed.outcome(), failed.detail(), trial);
}

std::vector<Standing> Referee::Admit(const v1::Ticket& ticket,
                                     const v1::LeaseResult::Passed& passed,
                                     const v1::Trial& trial) {
  std::vector<Standing> standings;
  for (int index = 0; Candidate & candidate : CandidatesOf(ticket)) {
    const v1::LeaseResult::Passed::Entry& entry = passed.entries(index++);
    if (!entry.unsupported().empty()) {
      journal_.MarkUnsupported(candidate, entry.unsupported());
      continue;
    }
    if (candidate.is_library_default()) {
      journal_.entrants().Resolve(candidate.library, entry.solution());
    } else if (candidate.is_suggestion()) {
      // It may turn out to be one that is here under its own name, or has failed under it.
      candidate.solution = entry.solution();
      if (candidate.solution.empty() || journal_.IsOut(candidate)) continue;
    }
    const bool repeats_default =
        !candidate.is_own() && !candidate.solution.empty() &&
        candidate.solution == journal_.entrants().Resolved(candidate.library) &&
        journal_.place().work.only().empty();
    if (repeats_default || StandingOf(standings, candidate) != nullptr) continue;
    if (journal_.ledger().Find(candidate) == nullptr) {
      v1::Verdict verdict;
      verdict.set_outcome(v1::OUTCOME_OK);
      verdict.set_time_us(TimeOf(entry));
      journal_.AddTrial(candidate, std::move(verdict), trial);
    }
    standings.push_back({std::move(candidate), entry});
  }
  return standings;
}

v1::Timed Referee::Timed(const Standing& standing) const {
  v1::Timed timed;
  *timed.mutable_config() = journal_.entrants().Describe(standing.candidate);
  timed.set_time_us(standing.time_us());
  return timed;
}

std::optional<Candidate> Referee::Conclude(std::vector<Standing> standings, bool brief) {
  std::ranges::stable_sort(standings, {}, &Standing::time_us);
  const Standing* baseline = StandingOf(standings, journal_.Baseline());
  const Standing* winner = PickWinner(standings, baseline);
  if (winner == nullptr || (baseline == nullptr && journal_.Baseline())) return std::nullopt;

  v1::TaskStatus& status = journal_.place().status;
  if (baseline != nullptr) *status.mutable_baseline() = Timed(*baseline);
  *status.mutable_best() = Timed(*winner);
  const Standing* own_default = StandingOf(standings, journal_.entrants().own_default());
  if (own_default != nullptr && own_default != baseline) {
    *status.mutable_own_default() = Timed(*own_default);
  }

  std::vector<Standing> own;
  std::vector<Standing> called;
  std::map<std::string, double> least_us;
  for (const Standing& standing : standings) {
    (standing.candidate.is_own() ? own : called).push_back(standing);
    const double least =
        least_us.try_emplace(standing.candidate.library, standing.time_us()).first->second;
    if (!brief || standing.time_us() <= kAlsoRan * least || &standing == winner) {
      *status.add_finalists() = Timed(standing);
    }
  }
  const auto best_of = [&](const std::vector<Standing>& side) {
    if (StandingOf(side, winner->candidate) != nullptr) return status.best();
    const bool has_baseline = baseline != nullptr && StandingOf(side, baseline->candidate);
    return Timed(*PickWinner(side, has_baseline ? baseline : nullptr));
  };
  if (!called.empty()) *status.mutable_library_best() = best_of(called);
  if (!own.empty() && !journal_.entrants().libraries().empty()) {
    *status.mutable_own_best() = best_of(own);
  }
  journal_.Succeed();
  return winner->candidate;
}

}  // namespace tuner
