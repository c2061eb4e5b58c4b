#include "server/jobs/journal.h"

#include <algorithm>

#include "common/base/hash.h"
#include "common/data/names.h"
#include "server/jobs/keys.h"

namespace tuner {
namespace {

constexpr size_t kTicketKeyLength = 16;

}  // namespace

Journal::Journal(const TaskPlace& place, Task task, const std::string& variant)
    : place_(place), entrants_(std::move(task), place.work, place.status.device(), place.options) {
  const Task& made = entrants_.task();
  const v1::DeviceInfo& device = place.status.device();
  v1::Program own_default;
  if (const auto& candidate = entrants_.own_default()) {
    own_default = entrants_.Build(*candidate);
    default_is_reference_ =
        own_default.SerializeAsString() == made.problem.reference().SerializeAsString();
  }
  key_ = SearchKey(entrants_, own_default, device, place.options, variant);
  winner_identity_ = WinnerIdentity(place.work, device.profile(), place.options);
  lineage_.set_model_hash(Hash(device.profile().SerializeAsString()));
  lineage_.mutable_shape()->Add(made.shape.begin(), made.shape.end());
  search_ = place.store.JoinSearch(place.job, place.position, key_, made.family.name, lineage_,
                                   place.options.fresh() || !place.work.only().empty());
  if (!is_running()) return;

  place.status.set_name(place.work.has_device() ? made.name + " on " + device.profile().name()
                                                : made.name);
  place.status.set_flops(made.flops);
  place.status.mutable_notes()->Assign(made.notes.begin(), made.notes.end());
  const std::string& library = place.work.library();
  if (!library.empty() && !entrants_.Has(library) &&
      place.options.rivals() != v1::JobOptions::RIVALS_OWN) {
    Note(library + " is not installed or cannot do this, so it is not the baseline");
  }
}

bool Journal::Recall(const std::function<void(const Candidate&)>& each) {
  constexpr int64_t kTrialsAStep = 500;
  const auto trials = place_.store.SearchPage(search_, recalled_, kTrialsAStep);
  const std::vector<Candidate> defaults = entrants_.Defaults();
  for (const Store::StoredTrial& stored : trials) {
    recalled_ = stored.id;
    const v1::Configuration& config = stored.trial.config();
    std::optional<Candidate> candidate = entrants_.Find(config);
    if (!candidate && !place_.work.only().empty()) candidate = Candidate::Guest(config);
    if (!candidate) continue;
    const bool is_own = stored.job == place_.job;
    const v1::Outcome outcome = stored.trial.verdict().outcome();
    // The host may have caused it, and without its baseline a task is of little use.
    const bool deserves_retry = std::ranges::count(defaults, *candidate) > 0 &&
                                (!is_own || default_is_reference_) && outcome != v1::OUTCOME_OK &&
                                outcome != v1::OUTCOME_WRONG_RESULT;
    if (deserves_retry) continue;
    if (candidate->is_library_default()) {
      entrants_.Resolve(candidate->library, ResolvedCandidate(config).solution);
    }
    Remember(*candidate, stored.id, is_own, stored.trial.verdict());
    each(*candidate);
  }
  if (trials.size() == kTrialsAStep) return false;
  Report();
  return true;
}

std::optional<v1::TaskStatus> Journal::StoredWinner() const {
  return place_.options.fresh() ? std::nullopt : place_.store.FindWinner(winner_identity_);
}

bool Journal::IsOut(const Candidate& candidate) const {
  const Ledger::Entry* entry = ledger_.Find(candidate);
  return (entry != nullptr && entry->outcome != v1::OUTCOME_OK) || unsupported_.contains(candidate);
}

std::optional<Candidate> Journal::Baseline() const {
  for (Candidate& candidate : entrants_.Defaults()) {
    if (!IsOut(candidate)) return std::move(candidate);
  }
  return std::nullopt;
}

Offer Journal::NewOffer(const std::vector<Candidate>& candidates) const {
  Offer offer;
  offer.ticket.set_job(place_.job);
  offer.ticket.set_position(place_.position);
  offer.ticket.set_key(key_.substr(0, kTicketKeyLength));
  *offer.lease.mutable_problem() = entrants_.task().problem;
  for (const Candidate& candidate : candidates) {
    *offer.ticket.add_points() = candidate.ToPoint();
    *offer.lease.add_programs() = entrants_.Build(candidate);
  }
  return offer;
}

bool Journal::Recognizes(const v1::Ticket& ticket) const {
  return is_running() && !ticket.points().empty() &&
         ticket.key() == std::string_view(key_).substr(0, kTicketKeyLength);
}

bool Journal::IsReference(const Candidate& candidate) const {
  return default_is_reference_ && candidate == entrants_.own_default();
}

void Journal::Remember(const Candidate& candidate, int64_t row, bool is_own,
                       const v1::Verdict& verdict) {
  ledger_.Add(candidate, {row, is_own, verdict.outcome(), verdict.time_us()});
  if (IsReference(candidate) && verdict.outcome() != v1::OUTCOME_OK) {
    FailReference(verdict.outcome(), verdict.detail());
  }
}

void Journal::AddTrial(const Candidate& candidate, v1::Verdict verdict, v1::Trial trial) {
  trial.set_task(place_.status.name());
  *trial.mutable_config() = entrants_.Describe(candidate);
  *trial.mutable_verdict() = std::move(verdict);
  Remember(candidate, place_.store.AddTrial(place_.job, search_, trial), true, trial.verdict());
  Report();
}

void Journal::Disqualify(const Candidate& candidate, v1::Outcome outcome, const std::string& detail,
                         v1::Trial trial) {
  const Ledger::Entry* entry = ledger_.Find(candidate);
  if (entry == nullptr) {
    v1::Verdict verdict;
    verdict.set_outcome(outcome);
    verdict.set_detail(detail);
    return AddTrial(candidate, std::move(verdict), std::move(trial));
  }
  const std::string late = "in the playoff: " + detail;
  place_.store.Disqualify(entry->trial, outcome, late);
  ledger_.Disqualify(candidate, outcome);
  Report();
  if (IsReference(candidate)) FailReference(outcome, late);
}

void Journal::MarkUnsupported(const Candidate& candidate, const std::string& reason) {
  unsupported_.emplace(candidate, reason);
  if (candidate.is_library_default()) Report();
}

void Journal::Note(const std::string& note) {
  if (std::ranges::count(place_.status.notes(), note) == 0) place_.status.add_notes(note);
}

void Journal::Fail(const std::string& message) {
  place_.status.set_state(v1::STATE_FAILED);
  place_.status.set_message(message);
  place_.store.SaveTask(place_.job, place_.position, place_.status);
}

void Journal::FailForLackOfFinalists() {
  if (ledger_.size() > 0) {
    return Fail(fmt::format("none of {} configurations passed; `tunectl trials {}` says why",
                            ledger_.size(), place_.job));
  }
  if (unsupported_.empty()) {
    return Fail("this needs a vendor's library, and none that can do it competes on this device");
  }
  const auto& [candidate, reason] = *unsupported_.begin();
  Fail(fmt::format("{} does not do this: {}", candidate.library, reason));
}

void Journal::FailReference(v1::Outcome outcome, const std::string& detail) {
  Fail(fmt::format("{} failed with {}: {}",
                   default_is_reference_ ? "the default configuration, which is the reference,"
                                         : "the reference",
                   Name(outcome), detail));
}

// Measuring a few configurations again is no search, so it must not undo one.
bool Journal::Supersedes(const v1::TaskStatus& stored) const {
  const v1::Timed& best = place_.status.best();
  const std::optional<Candidate> holder = entrants_.Find(stored.best().config());
  return (holder && IsOut(*holder)) ||
         (holder != entrants_.Find(best.config()) && best.time_us() < stored.best().time_us());
}

void Journal::Succeed() {
  for (const Candidate& candidate : entrants_.Defaults()) {
    if (!IsOut(candidate)) break;
    const auto reason = unsupported_.find(candidate);
    if (reason != unsupported_.end()) {
      Note(fmt::format("{} does not do this: {}", candidate.library, reason->second));
    } else if (!candidate.is_own()) {
      Note(fmt::format("the default choice of {} failed with {}, so it is not the baseline",
                       candidate.library, Name(ledger_.Find(candidate)->outcome)));
    } else if (!Baseline()) {
      Note("the default configuration failed, so there is no baseline");
    }
  }
  place_.status.set_state(v1::STATE_DONE);
  place_.store.SaveTask(place_.job, place_.position, place_.status);
  if (!place_.work.only().empty()) {
    const auto stored = place_.store.FindWinner(winner_identity_);
    if (stored && !Supersedes(*stored)) return;
  }
  place_.store.SaveWinner(winner_identity_, place_.job, search_, place_.status);
}

void Journal::Report() {
  v1::TaskStatus& status = place_.status;
  status.set_trials(ledger_.own_trials());
  status.set_reused_trials(ledger_.size() - ledger_.own_trials());
  status.clear_outcomes();
  for (const auto& [outcome, count] : ledger_.own_outcomes()) {
    (*status.mutable_outcomes())[Name(outcome)] = count;
  }
  if (status.state() == v1::STATE_DONE) return;
  const auto show = [&](v1::Timed& timed, const Candidate& candidate) {
    *timed.mutable_config() = entrants_.Describe(candidate);
    timed.set_time_us(ledger_.TimeOf(candidate).value_or(0));
  };
  status.clear_baseline();
  status.clear_best();
  const std::optional<Candidate> baseline = Baseline();
  status.set_baseline_name(baseline && !baseline->is_own() ? baseline->library : "default");
  if (baseline && ledger_.TimeOf(*baseline)) show(*status.mutable_baseline(), *baseline);
  if (const auto leader = ledger_.Leader()) show(*status.mutable_best(), *leader);
}

}  // namespace tuner
