#include "server/jobs/brief_run.h"

#include <algorithm>
#include <span>

#include "server/jobs/finalists.h"
#include "server/jobs/programs.h"
#include "server/tasks/formulas.h"
#include "server/tasks/work.h"

namespace tuner {

BriefRun::BriefRun(const TaskPlace& place, const Series& series, bool hurry, BlobStore& blobs)
    : blobs_(blobs), journal_(place, MakeBareTask(place.work.gemm())) {
  while (!journal_.Recall()) {
  }
  if (const auto winner = journal_.StoredWinner())
    invited_ = WinnersOf(*winner, journal_.entrants());
  for (const Candidate& candidate : series.Invite(place.position, journal_.entrants(), hurry)) {
    AddDistinct(invited_, candidate);
  }
}

void BriefRun::FindOwnDefault() {
  Entrants& entrants = journal_.entrants();
  if (entrants.own_default() || !entrants.admits_own()) return;
  const TaskPlace& place = journal_.place();
  try {
    const Task task = MakeTask(place.work, place.status.device().profile(), blobs_);
    if (!task.family.space) return;
    entrants.set_own_default(
        Candidate::Guest(ToConfiguration(task.family.name, *task.family.space, task.baseline)));
  } catch (const InputError& error) {
    journal_.Note(error.what());
  }
}

std::optional<Offer> BriefRun::Owed() {
  const std::optional<Candidate> first = journal_.Baseline();
  const std::string& wanted = journal_.place().work.library();
  if (!first || (journal_.entrants().Has(wanted) && first->library != wanted)) FindOwnDefault();

  std::vector<Candidate> line_up;
  if (const auto baseline = journal_.Baseline()) line_up.push_back(*baseline);
  for (const Candidate& candidate : invited_) {
    if (!journal_.IsOut(candidate)) AddDistinct(line_up, candidate);
  }
  if (line_up.empty()) {
    journal_.FailForLackOfFinalists();
    return std::nullopt;
  }
  // They may not fit the device together, or one that nobody has tried here may take it down.
  const size_t kept = std::max<size_t>(line_up.size() >> std::min(referee_.setbacks() / 2, 8), 1);
  // Only a suggestion has passed nowhere, and it must not cost every follower its workers.
  if (referee_.setbacks() - referee_.declines() >= 2) {
    for (const Candidate& dropped : std::span(line_up).subspan(kept)) {
      if (dropped.is_suggestion()) AddDistinct(failed_, dropped);
    }
  }
  line_up.resize(kept);
  return referee_.Call(line_up, true);
}

void BriefRun::Record(const v1::Ticket& ticket, const v1::LeaseResult& result, v1::Trial trial) {
  if (auto standings = referee_.Record(ticket, result, trial)) {
    // Whoever was left out as a double of another would be so again.
    std::erase_if(invited_, [&](const Candidate& one) {
      return std::ranges::count(*standings, one, &Standing::candidate) == 0;
    });
    // A library that does not do this has a stand-in, which may have to be found first.
    if (!journal_.Baseline()) FindOwnDefault();
    referee_.Conclude(std::move(*standings), true);
  } else if (result.failed().has_entry()) {
    failed_.push_back(Candidate::Of(ticket.points(static_cast<int>(result.failed().entry()))));
  }
}

}  // namespace tuner
