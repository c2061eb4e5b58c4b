#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "server/jobs/job_budget.h"
#include "server/jobs/proposer.h"
#include "server/jobs/series.h"

namespace tuner {

// How one of a job's tasks is to be tuned.
struct Duty {
  enum class Kind { kSearch, kFollower, kModel };

  Kind kind = Kind::kSearch;
  Quota quota;
  // Trials go to the lowest turn that wants any.
  int turn = 0;
  // The second of the job at which the search ends, whatever its quota.
  double deadline = HUGE_VAL;
  // Of an anchor or a follower.
  Series* series = nullptr;
  // Of a part: its model's position. A model's parts come just before it.
  std::optional<int> model;
};

// With no budget, a log of thousands of shapes still keeps a pace. This is the second by which
// `ended` of its `followers` should have ended, and infinite for any other job.
double PaceSeconds(const JobBudget& budget, size_t followers, size_t ended);

// By position.
std::vector<Duty> AssignDuties(const v1::JobSpec& spec, const JobBudget& budget,
                               std::vector<Series>& series);

// The positions of the searches, in the order in which to open them.
std::vector<int> SearchOrder(const v1::JobSpec& spec, const std::vector<Duty>& duties);

}  // namespace tuner
