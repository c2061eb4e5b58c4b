#include "server/jobs/task_run.h"

#include <algorithm>

#include "common/base/hash.h"
#include "common/base/version.h"
#include "common/data/deadlines.h"
#include "common/data/names.h"
#include "server/jobs/lineage.h"
#include "server/jobs/playoff.h"
#include "server/tasks/formulas.h"

namespace tuner {
namespace {

constexpr size_t kLeaders = 4;
// A leader this many times slower than the first is not behind by chance.
constexpr double kHopeless = 1.5;
constexpr size_t kTicketKeyLength = 16;
// A device waits longer after each decline, so these take about a minute to reach.
constexpr int kMaxDeclines = 14;
constexpr int kMaxBaselineTimeouts = 3;

// Everything that could change a result. The baseline's program names the built-in sources.
std::string SearchKey(const std::string& identity, const Task& task, const v1::Program& baseline,
                      const v1::DeviceInfo& device, const v1::JobOptions& options) {
  std::string values;
  for (const Parameter& parameter : task.family.space->parameters()) {
    for (const Value& value : parameter.values) values += ToString(value) + ",";
  }
  std::string parts;
  for (const std::string& part :
       {identity, task.problem.SerializeAsString(), baseline.SerializeAsString(), values,
        device.profile().SerializeAsString(), device.toolchain(), std::string(kVersion),
        std::to_string(options.launch_timeout_seconds())}) {
    parts += Hash(part);
  }
  return Hash(parts);
}

Config ToConfig(const v1::Ticket::Point& point) {
  return {point.indices().begin(), point.indices().end()};
}

}  // namespace

TaskRun::TaskRun(Store& store, Place place, Task task, const v1::JobOptions& options,
                 v1::TaskStatus& status)
    : store_(store),
      place_(std::move(place)),
      task_(std::move(task)),
      options_(options),
      status_(status) {
  const Space& space = *task_.family.space;
  const v1::Program baseline = task_.family.build(space.Values(task_.baseline));
  baseline_is_reference_ =
      baseline.SerializeAsString() == task_.problem.reference().SerializeAsString();
  task_.problem.set_timing(options.timing());
  key_ = SearchKey(place_.identity, task_, baseline, status.device(), options);
  task_.problem.set_seed(options.seed());

  lineage_.set_model_hash(Hash(status.device().profile().SerializeAsString()));
  lineage_.mutable_shape()->Add(task_.shape.begin(), task_.shape.end());
  search_ = store.JoinSearch(place_.job, place_.position, key_, task_.family.name, lineage_,
                             options.fresh());
  policy_ = MakePolicy(task_.family.space, {.kind = ToPolicyKind(options.policy()),
                                            .seed = options.seed() * 1'000'003 + place_.position,
                                            .features = task_.family.features});

  status_.set_name(task_.name);
  status_.set_flops(task_.flops);
  status_.set_baseline_name("default");
  status_.mutable_notes()->Assign(task_.notes.begin(), task_.notes.end());
}

bool TaskRun::Recall() {
  constexpr int64_t kTrialsAStep = 500;
  const Space& space = *task_.family.space;
  const std::vector<Store::StoredTrial> trials =
      store_.SearchPage(search_, recalled_, kTrialsAStep);
  for (const Store::StoredTrial& stored : trials) {
    recalled_ = stored.id;
    const auto config = FindConfig(space, stored.trial.config());
    const bool is_own = stored.job == place_.job;
    const v1::Outcome outcome = stored.trial.verdict().outcome();
    // The host may have caused it, and without its baseline a task is of little use.
    const bool deserves_retry = config == task_.baseline && (!is_own || baseline_is_reference_) &&
                                outcome != v1::OUTCOME_OK && outcome != v1::OUTCOME_WRONG_RESULT;
    if (config && !deserves_retry) Remember(*config, stored.id, is_own, stored.trial.verdict());
  }
  if (trials.size() == kTrialsAStep) return false;

  if (const auto winner = options_.fresh() ? std::nullopt : store_.FindWinner(WinnerIdentity())) {
    stored_winner_ = FindConfig(space, winner->best().config());
    trials_behind_winner_ = winner->trials() + winner->reused_trials();
  }
  // A winner whose trials were pruned, or ran on another toolchain, is tried again.
  for (const Config& config : {task_.baseline, stored_winner_.value_or(task_.baseline)}) {
    if (ledger_.Find(config) != nullptr || !pending_.emplace(config, 0).second) continue;
    policy_->Claim(config);
    unleased_.push_back(config);
  }
  Report();
  return true;
}

std::string TaskRun::WinnerIdentity() const {
  return Hash(place_.identity + lineage_.model_hash() + Name(options_.timing()));
}

void TaskRun::Remember(const Config& config, int64_t row, bool is_own, const v1::Verdict& verdict) {
  ledger_.Add(config, {row, is_own, verdict.outcome(), verdict.time_us()});
  policy_->Observe(config, {.time = ledger_.TimeOf(config)});
  if (config == task_.baseline && baseline_is_reference_ && verdict.outcome() != v1::OUTCOME_OK) {
    FailReference(verdict.outcome(), verdict.detail());
  }
}

Offer TaskRun::NewOffer(const std::vector<Config>& configs) const {
  Offer offer;
  offer.ticket.set_job(place_.job);
  offer.ticket.set_position(place_.position);
  offer.ticket.set_key(key_.substr(0, kTicketKeyLength));
  *offer.lease.mutable_problem() = task_.problem;
  for (const Config& config : configs) {
    offer.ticket.add_points()->mutable_indices()->Add(config.begin(), config.end());
    *offer.lease.add_programs() = task_.family.build(task_.family.space->Values(config));
  }
  return offer;
}

std::optional<Offer> TaskRun::OfferTrial(const Config& config) {
  Offer offer;
  try {
    offer = NewOffer({config});
  } catch (const InputError& error) {
    v1::LeaseResult result;
    result.mutable_failed()->set_outcome(v1::OUTCOME_COMPILE_ERROR);
    result.mutable_failed()->set_detail(error.what());
    RecordTrial(config, result, {});
    return std::nullopt;
  }
  offer.lease.mutable_trial()->set_best_us(status_.best().time_us());
  if (config == task_.baseline && options_.launch_timeout_seconds() <= kPatientSeconds) {
    offer.lease.set_patient(true);
  } else if (options_.launch_timeout_seconds() > 0) {
    offer.lease.set_timeout_seconds(options_.launch_timeout_seconds());
  } else if (status_.has_baseline()) {
    offer.lease.set_baseline_us(status_.baseline().time_us());
  } else if (status_.has_best() && !task_.problem.has_reference()) {
    offer.lease.set_baseline_us(status_.best().time_us());
  }
  return offer;
}

std::vector<Config> TaskRun::Finalists() const {
  std::vector<Config> finalists;
  const auto admit = [&](const Config& config) {
    if (ledger_.TimeOf(config) && std::ranges::count(finalists, config) == 0)
      finalists.push_back(config);
  };
  admit(task_.baseline);
  if (stored_winner_) admit(*stored_winner_);
  // With nothing new, a second playoff among near equals would only pick another at random.
  const bool winner_stands = stored_winner_ && ledger_.TimeOf(*stored_winner_) &&
                             ledger_.own_trials() == 0 && ledger_.size() == trials_behind_winner_;
  if (winner_stands) return finalists;
  // Finalists that each fit the device may not fit it together.
  const std::vector<Config> leaders =
      ledger_.Leaders(std::max<size_t>(kLeaders >> playoff_declines_, 1));
  for (const Config& leader : leaders) {
    if (*ledger_.TimeOf(leader) < kHopeless * *ledger_.TimeOf(leaders.front())) admit(leader);
  }
  return finalists;
}

std::optional<Offer> TaskRun::OfferPlayoff() {
  const std::vector<Config> finalists = Finalists();
  if (finalists.empty()) {
    Finish(v1::STATE_FAILED,
           fmt::format("none of {} configurations passed; `tunectl trials {}` says why",
                       ledger_.size(), place_.job));
    return std::nullopt;
  }
  Offer offer = NewOffer(finalists);
  offer.ticket.set_playoff(true);
  offer.lease.mutable_playoff();
  for (const Config& config : finalists) {
    offer.lease.set_baseline_us(std::max(offer.lease.baseline_us(), *ledger_.TimeOf(config)));
  }
  if (options_.launch_timeout_seconds() > kPatientSeconds) {
    offer.lease.set_timeout_seconds(options_.launch_timeout_seconds());
  }
  playoff_leased_ = true;
  return offer;
}

bool TaskRun::SearchIsOver() const {
  const bool ends_by_itself = options_.trials() == 0 && options_.seconds() == 0 &&
                              options_.policy() != v1::SEARCH_POLICY_EXHAUSTIVE;
  return search_ended_ || exhausted_ || (ends_by_itself && ledger_.progress().Converged());
}

bool TaskRun::Owes() const {
  return is_running() &&
         (!unleased_.empty() || (!playoff_leased_ && pending_.empty() && SearchIsOver()));
}

std::optional<Offer> TaskRun::Owed() {
  while (is_running() && !unleased_.empty()) {
    const Config config = std::move(unleased_.front());
    unleased_.pop_front();
    if (!pending_.contains(config)) continue;
    if (auto offer = OfferTrial(config)) return offer;
  }
  if (!Owes()) return std::nullopt;
  search_ended_ = true;
  return OfferPlayoff();
}

std::optional<double> TaskRun::Gain() const {
  if (!is_running() || SearchIsOver()) return std::nullopt;
  // Until something has been timed, a hang would have no deadline to speak of.
  if (!task_.problem.has_reference() && options_.launch_timeout_seconds() == 0 &&
      pending_.contains(task_.baseline)) {
    return std::nullopt;
  }
  return status_.weight() * ledger_.progress().ExpectedGain(static_cast<int>(pending_.size()));
}

std::optional<Offer> TaskRun::Propose() {
  const std::optional<Config> config = policy_->Propose();
  exhausted_ = !config;
  if (!config) return std::nullopt;
  pending_[*config];
  return OfferTrial(*config);
}

void TaskRun::EndSearch() {
  search_ended_ = true;
  std::erase_if(pending_, [&](const auto& entry) {
    return entry.first != task_.baseline && entry.first != stored_winner_;
  });
}

bool TaskRun::Wants(const v1::Ticket& ticket) const {
  if (!is_running() || ticket.key() != std::string_view(key_).substr(0, kTicketKeyLength) ||
      ticket.points().empty()) {
    return false;
  }
  if (ticket.playoff()) {
    // One from before a restart will do if it has today's finalists.
    const std::vector<Config> finalists = Finalists();
    return pending_.empty() && SearchIsOver() &&
           std::ranges::equal(ticket.points(), finalists, {}, ToConfig);
  }
  const Config config = ToConfig(ticket.points(0));
  return pending_.contains(config) || (!search_ended_ && ledger_.Find(config) == nullptr &&
                                       task_.family.space->Contains(config));
}

void TaskRun::Return(const v1::Ticket& ticket) {
  if (!Wants(ticket)) return;
  if (ticket.playoff()) {
    playoff_leased_ = false;
  } else {
    unleased_.push_back(ToConfig(ticket.points(0)));
  }
}

void TaskRun::Record(const v1::Ticket& ticket, const v1::LeaseResult& result, v1::Trial trial) {
  if (!Wants(ticket)) return;
  if (result.has_declined()) {
    RecordDecline(ticket, result.declined().reason());
  } else if (result.has_failed() && !result.failed().has_entry()) {
    FailReference(result.failed().outcome(), result.failed().detail());
  } else if (ticket.playoff()) {
    RecordPlayoff(ticket, result);
  } else {
    RecordTrial(ToConfig(ticket.points(0)), result, std::move(trial));
  }
}

void TaskRun::RecordDecline(const v1::Ticket& ticket, const std::string& reason) {
  const Config config = ToConfig(ticket.points(0));
  int& declines = ticket.playoff() ? playoff_declines_ : pending_[config];
  if (declines + 1 < kMaxDeclines) {
    Return(ticket);
    ++declines;
    return;
  }
  if (ticket.playoff() || config == task_.baseline) throw Error("{}", reason);
  // Not recorded, since the candidate is not to blame: a later job may try it again.
  pending_.erase(config);
  if (abandoned_++ == 0) status_.add_notes("some configurations could not be tried: " + reason);
}

void TaskRun::RecordTrial(const Config& config, const v1::LeaseResult& result, v1::Trial trial) {
  trial.set_task(task_.name);
  *trial.mutable_config() = ToConfiguration(task_.family.name, *task_.family.space, config);
  v1::Verdict& verdict = *trial.mutable_verdict();
  verdict.set_outcome(result.has_passed() ? v1::OUTCOME_OK : result.failed().outcome());
  verdict.set_detail(result.failed().detail());
  verdict.set_compile_seconds(result.compile_seconds());
  if (result.has_passed()) verdict.set_time_us(TimeOf(result.passed().entries(0)));
  if (result.has_resources()) *verdict.mutable_resources() = result.resources();
  pending_.erase(config);
  Remember(config, store_.AddTrial(place_.job, search_, trial), true, verdict);
  Report();
}

void TaskRun::RecordPlayoff(const v1::Ticket& ticket, const v1::LeaseResult& result) {
  playoff_leased_ = false;
  if (result.has_failed()) {
    const Config config = ToConfig(ticket.points(static_cast<int>(result.failed().entry())));
    const v1::Outcome outcome = result.failed().outcome();
    // A host that stalls looks the same, and losing the baseline would fail the task for good.
    if (outcome == v1::OUTCOME_TIMEOUT && config == task_.baseline &&
        ++baseline_timeouts_ < kMaxBaselineTimeouts) {
      return;
    }
    const std::string detail = "in the playoff: " + result.failed().detail();
    store_.Disqualify(ledger_.Find(config)->trial, outcome, detail);
    ledger_.Disqualify(config, outcome);
    Report();
    if (config == task_.baseline && baseline_is_reference_) FailReference(outcome, detail);
    return;
  }
  const v1::LeaseResult::Passed& playoff = result.passed();
  const bool has_baseline = ToConfig(ticket.points(0)) == task_.baseline;
  const int winner = PickWinner(playoff, has_baseline);
  if (has_baseline) {
    *status_.mutable_baseline() = Timed(task_.baseline, TimeOf(playoff.entries(0)));
  } else {
    status_.add_notes("the default configuration failed, so there is no baseline");
  }
  *status_.mutable_best() = Timed(ToConfig(ticket.points(winner)), TimeOf(playoff.entries(winner)));
  Finish(v1::STATE_DONE, "");
  store_.SaveWinner(WinnerIdentity(), place_.job, search_, status_);
}

void TaskRun::FailReference(v1::Outcome outcome, const std::string& detail) {
  Finish(v1::STATE_FAILED,
         fmt::format("{} failed with {}: {}",
                     baseline_is_reference_ ? "the default configuration, which is the reference,"
                                            : "the reference",
                     Name(outcome), detail));
}

void TaskRun::Finish(v1::State state, const std::string& message) {
  pending_.clear();
  status_.set_state(state);
  status_.set_message(message);
  store_.SaveTask(place_.job, place_.position, status_);
}

v1::Timed TaskRun::Timed(const Config& config, double time_us) const {
  v1::Timed timed;
  *timed.mutable_config() = ToConfiguration(task_.family.name, *task_.family.space, config);
  timed.set_time_us(time_us);
  return timed;
}

void TaskRun::Report() {
  status_.set_trials(ledger_.own_trials());
  status_.set_reused_trials(ledger_.size() - ledger_.own_trials());
  status_.clear_outcomes();
  for (const auto& [outcome, count] : ledger_.own_outcomes()) {
    (*status_.mutable_outcomes())[Name(outcome)] = count;
  }
  if (status_.state() == v1::STATE_DONE) return;
  status_.clear_baseline();
  status_.clear_best();
  if (const auto time = ledger_.TimeOf(task_.baseline)) {
    *status_.mutable_baseline() = Timed(task_.baseline, *time);
  }
  for (const Config& leader : ledger_.Leaders(1)) {
    *status_.mutable_best() = Timed(leader, *ledger_.TimeOf(leader));
  }
}

}  // namespace tuner
