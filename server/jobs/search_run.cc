#include "server/jobs/search_run.h"

#include <algorithm>

#include "common/data/deadlines.h"
#include "server/jobs/finalists.h"
#include "server/jobs/limits.h"

namespace tuner {
namespace {

v1::Verdict Refusal(v1::Outcome outcome, const std::string& detail) {
  v1::Verdict verdict;
  verdict.set_outcome(outcome);
  verdict.set_detail(detail);
  return verdict;
}

v1::Verdict ToVerdict(const v1::LeaseResult& result, const v1::JobOptions& options) {
  v1::Verdict verdict;
  const uint32_t shared_bytes = result.resources().shared_bytes();
  if (result.has_failed()) {
    verdict = Refusal(result.failed().outcome(), result.failed().detail());
  } else if (options.max_shared_bytes() > 0 && shared_bytes > options.max_shared_bytes()) {
    // Only the compiler knows a kernel's static share, and the worker only the device's limit.
    verdict = Refusal(v1::OUTCOME_OVER_LIMIT,
                      fmt::format("it uses {} bytes of shared memory, and the job allows {}",
                                  shared_bytes, options.max_shared_bytes()));
  } else {
    verdict.set_outcome(v1::OUTCOME_OK);
    verdict.set_time_us(TimeOf(result.passed().entries(0)));
  }
  verdict.set_compile_seconds(result.compile_seconds());
  if (result.has_resources()) *verdict.mutable_resources() = result.resources();
  return verdict;
}

std::vector<Candidate> SolutionsIn(const v1::LeaseResult& result, const std::string& library) {
  std::vector<Candidate> solutions;
  for (const std::string& solution : result.passed().solutions()) {
    solutions.push_back(Candidate::OfLibrary(library, solution));
  }
  // A default that fails brings no list, so the next best are asked for by rank.
  constexpr int kSuggestions = 7;
  for (int rank = 1; result.has_failed() && rank <= kSuggestions; ++rank) {
    solutions.push_back(Candidate::Suggestion(library, rank));
  }
  return solutions;
}

}  // namespace

SearchRun::SearchRun(const TaskPlace& place, Task task, const Quota& quota,
                     const std::vector<History>& priors, bool is_part,
                     std::function<bool()> hurries)
    : journal_(place, std::move(task)),
      proposer_(journal_, quota, priors),
      hurries_(std::move(hurries)) {
  Entrants& entrants = journal_.entrants();
  if (is_part && entrants.task().family.space) {
    entrants.set_own_default({.config = entrants.task().baseline});
  }
}

bool SearchRun::Recall() {
  if (!journal_.Recall([&](const Candidate& tried) { proposer_.Settle(tried); })) return false;
  const Entrants& entrants = journal_.entrants();
  for (const v1::Configuration& listed : journal_.place().work.only()) {
    AddDistinct(invited_, entrants.Find(listed).value_or(Candidate::Guest(listed)));
  }
  if (const auto winner = is_listed() ? std::nullopt : journal_.StoredWinner()) {
    invited_ = WinnersOf(*winner, entrants);
    trials_behind_winner_ = winner->trials() + winner->reused_trials();
  }
  OweDefaults();
  // A winner whose trials were pruned, or ran on another toolchain, is tried again.
  for (const Candidate& candidate : invited_) Owe(candidate);
  return true;
}

bool SearchRun::IsDefault(const Candidate& candidate) const {
  return candidate.is_library_default() || candidate == journal_.entrants().own_default();
}

// The list is not stored, so a search that goes on asks for it again.
bool SearchRun::ListsSolutions(const Candidate& candidate) const {
  return candidate.is_library_default() && !is_listed() && !search_ended_;
}

void SearchRun::Owe(const Candidate& candidate) {
  const bool is_known = journal_.ledger().Find(candidate) != nullptr && !ListsSolutions(candidate);
  if (is_known || !pending_.emplace(candidate, 0).second) return;
  proposer_.Claim(candidate);
  unleased_.push_back(candidate);
}

void SearchRun::OweDefaults() {
  if (!is_listed()) {
    for (const Candidate& candidate : journal_.entrants().Defaults()) Owe(candidate);
  } else if (const auto baseline = journal_.Baseline()) {
    Owe(*baseline);
  }
}

std::vector<Candidate> SearchRun::LineUp() const {
  const Ledger& ledger = journal_.ledger();
  // With nothing new, a second playoff among near equals would only pick another at random.
  const bool winner_stands =
      !invited_.empty() && ledger.own_trials() == 0 && ledger.size() == trials_behind_winner_ &&
      std::ranges::none_of(invited_, [&](const Candidate& one) { return journal_.IsOut(one); });
  const size_t leaders = journal_.entrants().libraries().empty() ? 4 : 3;
  // Finalists that each fit the device may not fit it together.
  return Finalists(journal_, invited_,
                   winner_stands ? 0 : std::max<size_t>(leaders >> referee_.declines(), 1));
}

std::optional<Offer> SearchRun::OfferTrial(const Candidate& candidate) {
  Offer offer;
  try {
    offer = journal_.NewOffer({candidate});
  } catch (const InputError& error) {
    v1::LeaseResult result;
    if (!candidate.guest.empty() && !is_listed()) {
      // A stored winner of an older release's kernel is no failed trial.
      result.mutable_passed()->add_entries()->set_unsupported(error.what());
    } else {
      result.mutable_failed()->set_outcome(v1::OUTCOME_COMPILE_ERROR);
      result.mutable_failed()->set_detail(error.what());
    }
    RecordTrial(candidate, result, {});
    return std::nullopt;
  }
  v1::Lease& lease = offer.lease;
  const Ledger& ledger = journal_.ledger();
  lease.mutable_trial();
  for (const Candidate& leader : ledger.Leaders(Ledger::SideOf(candidate), 1)) {
    lease.mutable_trial()->set_best_us(ledger.TimeOf(leader).value_or(0));
  }
  lease.set_list_solutions(ListsSolutions(candidate));

  const double timeout = journal_.place().options.launch_timeout_seconds();
  const v1::TaskStatus& status = journal_.place().status;
  if (IsDefault(candidate) && timeout <= kPatientSeconds) {
    lease.set_patient(true);
  } else if (timeout > 0) {
    lease.set_timeout_seconds(timeout);
  } else if (status.has_baseline()) {
    lease.set_baseline_us(status.baseline().time_us());
  } else if (status.has_best() && !lease.problem().has_reference()) {
    lease.set_baseline_us(status.best().time_us());
  }
  return offer;
}

bool SearchRun::IsPlayoffDue() const {
  return pending_.empty() && (search_ended_ || !proposer_.Gain());
}

bool SearchRun::Owes() const {
  return journal_.is_running() && (!unleased_.empty() || (!referee_.is_leased() && IsPlayoffDue()));
}

std::optional<Offer> SearchRun::Owed() {
  if (!unleased_.empty()) {
    const Candidate candidate = std::move(unleased_.front());
    unleased_.pop_front();
    return pending_.contains(candidate) ? OfferTrial(candidate) : std::nullopt;
  }
  search_ended_ = true;
  const std::vector<Candidate> line_up = LineUp();
  if (!line_up.empty()) return referee_.Call(line_up, hurries_());
  journal_.FailForLackOfFinalists();
  return std::nullopt;
}

std::optional<double> SearchRun::Gain() const {
  if (!may_search()) return std::nullopt;
  // Until something has been timed, a hang would have no deadline to speak of.
  const Entrants& entrants = journal_.entrants();
  if (!entrants.task().problem.has_reference() &&
      journal_.place().options.launch_timeout_seconds() == 0 &&
      pending_.contains(entrants.own_default().value_or(Candidate()))) {
    return std::nullopt;
  }
  // Our own kernels could take all the trials before a library has said what it offers.
  const auto is_listing = [&](const v1::Library& library) {
    return pending_.contains(Candidate::OfLibrary(library.name()));
  };
  if (journal_.place().options.trials() > 0 &&
      std::ranges::any_of(entrants.libraries(), is_listing)) {
    return std::nullopt;
  }
  const std::optional<double> gain = proposer_.Gain();
  return gain ? std::optional(journal_.place().status.weight() * *gain) : std::nullopt;
}

std::optional<Offer> SearchRun::Propose() {
  const std::optional<Candidate> candidate = proposer_.Propose();
  if (!candidate) return std::nullopt;
  pending_[*candidate];
  return OfferTrial(*candidate);
}

void SearchRun::EndSearch() {
  search_ended_ = true;
  std::erase_if(pending_, [&](const auto& entry) {
    const Candidate& candidate = entry.first;
    return journal_.ledger().Find(candidate) != nullptr ||
           (!IsDefault(candidate) && std::ranges::count(invited_, candidate) == 0);
  });
}

bool SearchRun::Wants(const v1::Ticket& ticket) const {
  if (!journal_.Recognizes(ticket)) return false;
  // Leases from before a restart will do: a playoff of today's finalists, or any new trial.
  if (ticket.playoff()) return IsPlayoffDue() && CandidatesOf(ticket) == LineUp();
  const Candidate candidate = Candidate::Of(ticket.points(0));
  if (pending_.contains(candidate)) return true;
  if (search_ended_ || journal_.ledger().Find(candidate) != nullptr || journal_.IsOut(candidate)) {
    return false;
  }
  const auto& space = journal_.entrants().task().family.space;
  return candidate.is_point() ? space && space->Contains(candidate.config)
                              : journal_.entrants().Has(candidate.library);
}

void SearchRun::Return(const v1::Ticket& ticket) {
  if (ticket.playoff()) return referee_.Return();
  unleased_.push_back(Candidate::Of(ticket.points(0)));
}

void SearchRun::Record(const v1::Ticket& ticket, const v1::LeaseResult& result, v1::Trial trial) {
  const Candidate candidate = Candidate::Of(ticket.points(0));
  if (ticket.playoff()) {
    if (auto standings = referee_.Record(ticket, result, trial)) {
      referee_.Conclude(std::move(*standings), false);
    }
  } else if (result.has_declined()) {
    RecordDecline(candidate, result.declined().reason());
  } else if (result.has_failed() && !result.failed().has_entry()) {
    journal_.FailReference(result.failed().outcome(), result.failed().detail());
  } else {
    RecordTrial(candidate, result, std::move(trial));
  }
  // The baseline may have given way to another.
  if (is_listed()) OweDefaults();
}

void SearchRun::RecordDecline(const Candidate& candidate, const std::string& reason) {
  if (++pending_[candidate] < kMaxDeclines) return unleased_.push_back(candidate);
  if (IsDefault(candidate) || is_listed()) throw Error("{}", reason);
  // Not recorded, since the candidate is not to blame: a later job may try it again.
  pending_.erase(candidate);
  proposer_.Settle(candidate);
  if (abandoned_++ == 0) journal_.Note("some configurations could not be tried: " + reason);
}

void SearchRun::RecordTrial(const Candidate& candidate, const v1::LeaseResult& result,
                            v1::Trial trial) {
  pending_.erase(candidate);
  const auto& entry = result.has_passed() ? result.passed().entries(0)
                                          : v1::LeaseResult::Passed::Entry::default_instance();
  if (candidate.is_library_default())
    journal_.entrants().Resolve(candidate.library, entry.solution());
  if (entry.unsupported().empty()) {
    Candidate ran = candidate;
    if (ran.is_suggestion() && !entry.solution().empty()) ran.solution = entry.solution();
    v1::Verdict verdict = ToVerdict(result, journal_.place().options);
    if (journal_.ledger().Find(ran) == nullptr) {
      journal_.AddTrial(ran, std::move(verdict), std::move(trial));
    } else if (verdict.outcome() != v1::OUTCOME_OK) {
      journal_.Disqualify(ran, verdict.outcome(), verdict.detail(), std::move(trial));
    }
  } else if (is_listed() && std::ranges::count(invited_, candidate) > 0) {
    journal_.AddTrial(candidate,
                      Refusal(v1::OUTCOME_COMPILE_ERROR, "unsupported: " + entry.unsupported()),
                      std::move(trial));
  } else {
    journal_.MarkUnsupported(candidate, entry.unsupported());
  }
  proposer_.Settle(candidate);
  if (ListsSolutions(candidate)) proposer_.Offered(SolutionsIn(result, candidate.library));
}

}  // namespace tuner
