#include "server/jobs/duties.h"

#include <algorithm>
#include <cmath>

#include "server/jobs/limits.h"

namespace tuner {
namespace {

// A convolution's later solutions can take as long to prepare as a kernel to compile.
constexpr size_t kSolutionsOfPart = 16;
// With no budget. Anchors learn from each other, so each needs few.
constexpr double kTrialsOfAnchor = 24;

void AssignSeries(const v1::JobSpec& spec, Series& series, int turn, double deadline,
                  std::vector<Duty>& duties) {
  for (const int follower : series.followers()) {
    duties[follower] = {.kind = Duty::Kind::kFollower, .series = &series};
  }
  double mean = 0;
  for (const int anchor : series.anchors()) {
    mean += EstimatedCost(spec.work(anchor)) / static_cast<double>(series.anchors().size());
  }
  for (const int anchor : series.anchors()) {
    Duty& duty = duties[anchor];
    duty.series = &series;
    if (!duty.quota.until_converged) continue;
    // One series' followers then keep the device busy while the next one's anchors compile.
    duty.turn = turn;
    duty.deadline = deadline;
    const double share = std::sqrt(EstimatedCost(spec.work(anchor)) / mean);
    duty.quota.own = static_cast<size_t>(kTrialsOfAnchor * std::clamp(share, 0.7, 4.0));
  }
}

}  // namespace

double PaceSeconds(const JobBudget& budget, size_t followers, size_t ended) {
  constexpr size_t kMany = 1000;
  // These leave 5,000 shapes well under five minutes.
  constexpr double kHeadStartSeconds = 40;
  constexpr double kSecondsAFollower = 0.044;
  if (!budget.is_open() || followers < kMany) return HUGE_VAL;
  return kHeadStartSeconds + kSecondsAFollower * static_cast<double>(ended);
}

std::vector<Duty> AssignDuties(const v1::JobSpec& spec, const JobBudget& budget,
                               std::vector<Series>& series) {
  // Anchors go before the other searches, since followers wait for them.
  std::vector<Duty> duties(spec.work_size(),
                           {.quota = {.until_converged = budget.is_open()},
                            .turn = budget.is_open() ? static_cast<int>(series.size()) : 0});
  std::optional<int> model;
  for (int position = spec.work_size() - 1; position >= 0; --position) {
    Duty& duty = duties[position];
    if (spec.work(position).has_model()) {
      duty.kind = Duty::Kind::kModel;
      model = position;
    } else if (model) {
      duty.model = model;
      if (spec.options().policy() != v1::SEARCH_POLICY_EXHAUSTIVE) {
        duty.quota.library = kSolutionsOfPart;
      }
    }
  }
  size_t followers = 0;
  for (const Series& one : series) followers += one.followers().size();
  size_t earlier = 0;
  for (int turn = 0; Series & one : series) {
    AssignSeries(spec, one, turn++, PaceSeconds(budget, followers, earlier), duties);
    earlier += one.followers().size();
  }
  return duties;
}

std::vector<int> SearchOrder(const v1::JobSpec& spec, const std::vector<Duty>& duties) {
  std::vector<int> order;
  for (int position = 0; position < spec.work_size(); ++position) {
    if (duties[position].kind == Duty::Kind::kSearch) order.push_back(position);
  }
  if (order.size() <= kMaxOpenSearches) return order;
  // The budget may be gone before the last are opened.
  std::ranges::stable_sort(order, {}, [&](int position) {
    const v1::Work& work = spec.work(position);
    return std::pair(duties[position].turn, work.has_gemm() ? -EstimatedCost(work) : -HUGE_VAL);
  });
  return order;
}

}  // namespace tuner
