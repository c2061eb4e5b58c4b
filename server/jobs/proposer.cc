#include "server/jobs/proposer.h"

#include <algorithm>

#include "server/jobs/lineage.h"

namespace tuner {

using Side = Ledger::Side;

Proposer::Proposer(const Journal& journal, const Quota& quota, const std::vector<History>& priors)
    : journal_(journal), quota_(quota) {
  const TaskPlace& place = journal.place();
  const Family& family = journal.entrants().task().family;
  if (!family.space || !journal.entrants().admits_own() || !place.work.only().empty()) return;
  policy_ = MakePolicy(family.space, {.kind = ToPolicyKind(place.options.policy()),
                                      .seed = place.options.seed() * 1'000'003 + place.position,
                                      .features = family.features,
                                      .history = priors});
}

void Proposer::Offered(const std::vector<Candidate>& solutions) {
  for (size_t rank = 0; const Candidate& candidate : solutions) {
    if (candidate.solution != journal_.entrants().Resolved(candidate.library) &&
        journal_.ledger().Find(candidate) == nullptr) {
      solutions_.emplace(rank++, candidate);
    }
  }
}

void Proposer::Claim(const Candidate& candidate) {
  if (!under_way_.insert(candidate).second) return;
  own_under_way_ += candidate.is_own();
  if (policy_ && candidate.is_point()) policy_->Claim(candidate.config);
}

void Proposer::Settle(const Candidate& candidate) {
  if (under_way_.erase(candidate) > 0) own_under_way_ -= candidate.is_own();
  if (policy_ && candidate.is_point() && journal_.ledger().Find(candidate) != nullptr) {
    policy_->Observe(candidate.config, {.time = journal_.ledger().TimeOf(candidate)});
  }
}

bool Proposer::HasStalled(Side side) const {
  const uint64_t patience = journal_.place().options.early_stopping();
  return patience > 0 && journal_.ledger().progress(side).trials_since_best() >= patience;
}

std::optional<double> Proposer::OwnGain() const {
  const Progress& progress = journal_.ledger().progress(Side::kOwn);
  if (!policy_ || is_exhausted_ || HasStalled(Side::kOwn) ||
      progress.trials() + own_under_way_ >= quota_.own ||
      (quota_.until_converged && progress.Converged())) {
    return std::nullopt;
  }
  return progress.ExpectedGain(own_under_way_);
}

std::optional<double> Proposer::LibraryGain() const {
  const Progress& progress = journal_.ledger().progress(Side::kLibrary);
  const size_t started = progress.trials() + under_way_.size() - own_under_way_;
  if (solutions_.empty() || HasStalled(Side::kLibrary) || started >= quota_.library) {
    return std::nullopt;
  }
  if (journal_.place().options.trials() > 0) return progress.UsualGain(started);
  // A solution needs no compiler, so it costs about an eighth of the time. They go in bursts, for
  // which the runner keeps the problem on the device.
  constexpr size_t kBurst = 16;
  constexpr size_t kCheapness = 8;
  return progress.UsualGain(started / kBurst * kBurst / kCheapness);
}

std::optional<double> Proposer::Gain() const { return std::max(OwnGain(), LibraryGain()); }

std::optional<Candidate> Proposer::Propose() {
  std::optional<Candidate> candidate;
  if (LibraryGain() >= OwnGain()) {
    candidate = std::move(solutions_.extract(solutions_.begin()).mapped());
    if (journal_.ledger().Find(*candidate) != nullptr || journal_.IsOut(*candidate)) return {};
  } else if (auto config = policy_->Propose()) {
    candidate = Candidate{.config = std::move(*config)};
  } else {
    is_exhausted_ = true;
    return std::nullopt;
  }
  if (!under_way_.insert(*candidate).second) return std::nullopt;
  own_under_way_ += candidate->is_own();
  return candidate;
}

}  // namespace tuner
