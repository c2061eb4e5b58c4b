#include "server/jobs/model_run.h"

#include <algorithm>
#include <cmath>

namespace tuner {
namespace {

constexpr size_t kVariants = 6;
constexpr double kMostSwapsAtOnce = 4;
// One part is a small share of the time, and a model's own time is steady.
constexpr double kLeastSwapGain = 0.002;
// The final playoff takes about as long as this many programs of a round.
constexpr double kFinalPrograms = 12;
// Under a budget of trials, one variant is tried for this many.
constexpr uint64_t kTrialsAVariant = 8;

}  // namespace

ModelRun::ModelRun(const TaskPlace& place, ModelChoices made, std::vector<v1::TaskStatus*> parts,
                   const JobBudget& budget)
    : journal_(place, std::move(made.task), made.variant),
      choices_(std::move(made.choices)),
      parts_(std::move(parts)),
      budget_(budget),
      starts_{made.winners, made.own_winners} {
  while (!journal_.Recall()) {
  }
}

bool ModelRun::AffordsRound() const {
  return tried_ < budget_.trials() / kTrialsAVariant &&
         budget_.SecondsLeft() > (1 + kVariants + kFinalPrograms) * seconds_a_program_;
}

std::vector<Config> ModelRun::NextRound() {
  std::vector<Config> round = {journal_.entrants().task().baseline};
  const bool has_choice = std::ranges::any_of(choices_, [](auto& one) { return one.size() > 1; });
  is_final_ = is_final_ || !has_choice || !AffordsRound() || (swaps_ && swaps_->remaining() == 0);
  if (is_final_ || !swaps_) {
    round.insert(round.end(), starts_.begin(), starts_.end());
    if (swaps_) round.insert(round.end(), {swaps_->incumbent(), proven_});
    return round;
  }
  const double affordable = std::min(
      static_cast<double>(budget_.trials()) / kTrialsAVariant - static_cast<double>(tried_),
      budget_.SecondsLeft() / seconds_a_program_ - kFinalPrograms);
  const double width = std::ceil(static_cast<double>(swaps_->remaining()) / affordable);
  round = swaps_->Next(kVariants, static_cast<size_t>(std::clamp(width, 1.0, kMostSwapsAtOnce)));
  tried_ += round.size();
  round.insert(round.begin(), swaps_->incumbent());
  return round;
}

std::optional<Offer> ModelRun::Owed() {
  // Swaps that each passed may fail together.
  if (swaps_ && !is_final_ && journal_.IsOut({.config = swaps_->incumbent()})) {
    is_final_ = journal_.IsOut({.config = proven_});
    swaps_->Revert(proven_);
    round_.clear();
  }
  if (round_.empty()) round_ = NextRound();
  std::vector<Candidate> line_up;
  for (const Config& config : round_) {
    if (!journal_.IsOut({.config = config})) AddDistinct(line_up, {.config = config});
  }
  if (line_up.empty()) {
    journal_.FailForLackOfFinalists();
    return std::nullopt;
  }
  // Whole models that each fit the device may not fit it together.
  line_up.resize(std::min(line_up.size(), std::max<size_t>(8 >> referee_.declines(), 2)));
  since_call_ = {};
  return referee_.Call(line_up, !is_final_);
}

void ModelRun::Record(const v1::Ticket& ticket, const v1::LeaseResult& result, v1::Trial trial) {
  auto standings = referee_.Record(ticket, result, trial);
  if (!standings || standings->empty()) return;
  seconds_a_program_ = since_call_.seconds() / ticket.points_size();
  round_.clear();
  if (is_final_) {
    if (const auto winner = referee_.Conclude(std::move(*standings), false)) {
      WriteBack(winner->config);
    }
  } else if (!swaps_) {
    // The opening also pays for compiling and for fetching the weights, which no other round does.
    if (result.device_seconds() > 0) {
      seconds_a_program_ = result.device_seconds() / ticket.points_size();
    }
    Open(*standings);
  } else {
    KeepHelpful(std::move(*standings));
  }
}

void ModelRun::Open(const std::vector<Standing>& standings) {
  std::vector<std::vector<double>> costs(choices_.size());
  for (size_t part = 0; part < choices_.size(); ++part) {
    for (const v1::Timed& choice : choices_[part]) {
      costs[part].push_back(parts_[part]->weight() * choice.time_us());
    }
  }
  proven_ = PickWinner(standings, nullptr)->candidate.config;
  starts_ = {proven_};
  swaps_.emplace(costs, proven_);
}

void ModelRun::KeepHelpful(std::vector<Standing> standings) {
  const Standing incumbent = standings.front();
  if (!swaps_ || incumbent.candidate.config != swaps_->incumbent()) return;
  proven_ = incumbent.candidate.config;
  std::ranges::sort(standings, {}, &Standing::time_us);
  std::vector<Config> helpful;
  for (const Standing& variant : standings) {
    if (variant.Beats(incumbent, kLeastSwapGain)) helpful.push_back(variant.candidate.config);
  }
  swaps_->Keep(helpful);
}

// `tunectl compile` builds the model from its parts' records alone.
void ModelRun::WriteBack(const Config& kept) {
  const TaskPlace& place = journal_.place();
  for (size_t index = 0; index < parts_.size(); ++index) {
    v1::TaskStatus& part = *parts_[index];
    const v1::Timed& choice = choices_[index][kept[index]];
    if (part.state() != v1::STATE_DONE ||
        part.best().config().SerializeAsString() == choice.config().SerializeAsString()) {
      continue;
    }
    *part.mutable_best() = choice;
    if (IsOfLibrary(choice.config())) {
      *part.mutable_library_best() = choice;
    } else if (part.has_own_best()) {
      *part.mutable_own_best() = choice;
    }
    place.store.SaveTask(place.job, place.position - static_cast<int>(parts_.size() - index), part);
  }
}

}  // namespace tuner
