#include "server/jobs/series.h"

#include <algorithm>
#include <array>
#include <bit>
#include <iterator>

namespace tuner {
namespace {

// A smaller group is searched in full.
constexpr size_t kLeastMembers = 33;
// Up to this many can afford a compile each.
constexpr size_t kMostCompiled = 256;
// A member with this share of the series' time is an anchor, and with this many times the mean a
// scout.
constexpr double kAnchorShare = 0.04;
constexpr double kScoutCost = 4;
constexpr size_t kScoutInterval = 8;
// A long series has up to twice this many.
constexpr size_t kPioneers = 32;
// How many neighbours on each side vote for solutions, and how far behind one may be to count much.
constexpr size_t kVoters = 8;
constexpr double kMostLag = 0.05;

std::string GroupOf(const v1::Work& work) {
  v1::Gemm gemm = work.gemm();
  gemm.clear_m();
  // These follow M.
  if (gemm.a().column_major()) gemm.mutable_a()->clear_leading();
  gemm.mutable_a()->clear_batch_stride();
  gemm.mutable_d()->clear_batch_stride();
  return work.device().kind() + "/" + work.library() + "/" + gemm.SerializeAsString();
}

// The top of M's range: 1, 4, 8 and so on to 64, then 96, 128, 192, 256, then four to an octave. A
// kernel that is tuned there has tiles for the whole range. Large Ms need narrow ranges, since one
// more row of tiles can take a second pass over the device.
uint64_t RangeOf(int64_t size) {
  const auto m = static_cast<uint64_t>(size);
  const uint64_t top = m == 2 ? 4 : std::bit_ceil(m);
  const uint64_t step = top > 256 ? top / 8 : top > 64 ? top / 4 : top;
  return (m + step - 1) / step * step;
}

// Up to `count` on each side of `m`, nearer ones first.
template <typename Results>
std::vector<const v1::TaskStatus*> Around(const Results& results, int64_t m, size_t count) {
  std::vector<const v1::TaskStatus*> near;
  auto above = results.lower_bound(m);
  auto below = std::make_reverse_iterator(above);
  for (size_t step = 0; step < count; ++step) {
    if (above != results.end()) near.push_back((above++)->second);
    if (below != results.rend()) near.push_back((below++)->second);
  }
  return near;
}

}  // namespace

double EstimatedCost(const v1::Work& gemm) {
  // Below about this M, the time is that of reading B.
  constexpr int64_t kRidge = 128;
  const v1::Gemm& sizes = gemm.gemm();
  return gemm.weight() * static_cast<double>(std::max(sizes.m(), kRidge)) *
         static_cast<double>(sizes.n()) * static_cast<double>(sizes.k()) *
         static_cast<double>(std::max<int64_t>(sizes.batch(), 1));
}

std::vector<Series> Series::Of(const v1::JobSpec& spec, const v1::JobStatus& status,
                               const v1::DeviceInfo& device) {
  if (spec.options().policy() == v1::SEARCH_POLICY_EXHAUSTIVE) return {};
  std::map<std::string, std::vector<int>> groups;
  for (int position = 0; position < spec.work_size(); ++position) {
    const v1::Work& work = spec.work(position);
    if (work.has_model()) return {};
    if (work.has_gemm() && work.only().empty()) groups[GroupOf(work)].push_back(position);
  }
  std::vector<Series> series;
  for (auto& [group, members] : groups) {
    const v1::Work& work = spec.work(members.front());
    // A budget of trials is a limit on our own kernels, which followers would run beyond it.
    const bool is_counted =
        spec.options().trials() > 0 &&
        RivalLibraries(work, work.has_device() ? work.device() : device, spec.options()).empty();
    if (members.size() >= kLeastMembers && !is_counted) {
      series.push_back(Series(spec, status, std::move(members)));
    }
  }
  return series;
}

Series::Series(const v1::JobSpec& spec, const v1::JobStatus& status, std::vector<int> members)
    : spec_(&spec), status_(&status), size_(members.size()) {
  std::ranges::stable_sort(members, {}, [&](int member) { return SizeOf(member); });
  double total = 0;
  for (const int member : members) total += EstimatedCost(spec.work(member));
  const double mean = total / static_cast<double>(size_);

  // Some solutions need an aligned M, so each range is searched at its most aligned.
  std::map<uint64_t, std::pair<int, int>> most_aligned;
  for (const int member : members) {
    const int alignment = std::countr_zero(static_cast<uint64_t>(SizeOf(member)));
    std::pair<int, int>& held = most_aligned[RangeOf(SizeOf(member))];
    if (alignment >= held.first) held = {alignment, member};
  }

  const size_t pioneer_interval = std::max(kScoutInterval, std::bit_floor(size_ / kPioneers));
  std::multimap<int, int> by_level;
  for (size_t index = 0; index < size_; ++index) {
    const int member = members[index];
    const double cost = EstimatedCost(spec.work(member));
    if (member == most_aligned.at(RangeOf(SizeOf(member))).second || member == members.back() ||
        cost > std::max(kAnchorShare * total, kScoutCost * mean)) {
      anchors_.push_back(member);
      continue;
    }
    by_level.emplace(-std::countr_zero(index + 1), member);
    if ((index + 1) % kScoutInterval == 0 || cost > kScoutCost * mean) scouts_.insert(member);
    if ((index + 1) % pioneer_interval == 0) pioneers_.insert(member);
  }
  for (const auto& [level, member] : by_level) followers_.push_back(member);
}

int Series::TakeFollower() {
  const int follower = followers_.front();
  followers_.pop_front();
  return follower;
}

void Series::Ended(int member, const std::vector<Candidate>& failed) {
  shunned_.insert(failed.begin(), failed.end());
  const bool is_anchor = std::ranges::count(anchors_, member) > 0;
  ended_anchors_ += is_anchor;
  const v1::TaskStatus& result = status_->tasks(member);
  if (result.state() != v1::STATE_DONE) return;
  results_[SizeOf(member)] = &result;
  if (is_anchor) anchor_results_[SizeOf(member)] = &result;
}

std::vector<Candidate> Series::Favourites(int64_t m) const {
  std::vector<const v1::TaskStatus*> voters = Around(results_, m, kVoters);
  std::ranges::copy(Around(anchor_results_, m, 1), std::back_inserter(voters));
  std::map<Candidate, double> votes;
  for (double distance = 1; const v1::TaskStatus* voter : voters) {
    for (const v1::Timed& finalist : voter->finalists()) {
      if (!IsOfLibrary(finalist.config())) continue;
      const double lag = finalist.time_us() / voter->library_best().time_us() - 1;
      // A laggard may be the best where the leader does not fit.
      votes[ResolvedCandidate(finalist.config())] +=
          std::max(kMostLag - lag, kMostLag / 50 / (1 + lag)) / distance;
    }
    distance += 0.5;
  }
  // The default on both sides is most likely the default here too.
  std::vector<Candidate> defaults;
  for (const v1::TaskStatus* nearest : Around(results_, m, 1)) {
    const v1::Configuration& baseline = nearest->baseline().config();
    if (IsOfLibrary(baseline)) defaults.push_back(ResolvedCandidate(baseline));
  }
  if (defaults.size() == 2 && defaults[0] == defaults[1]) votes.erase(defaults[0]);

  std::vector<Candidate> favourites;
  for (const auto& [candidate, share] : votes) {
    if (!shunned_.contains(candidate)) favourites.push_back(candidate);
  }
  std::ranges::stable_sort(favourites, {}, [&](const Candidate& one) { return -votes.at(one); });
  return favourites;
}

std::vector<Candidate> Series::Kernels(int64_t m, size_t anchors) const {
  std::vector<const v1::TaskStatus*> lenders = Around(results_, m, 1);
  std::ranges::copy(Around(anchor_results_, m, anchors), std::back_inserter(lenders));
  std::vector<Candidate> kernels;
  for (const v1::TaskStatus* lender : lenders) {
    const v1::Timed& own = lender->has_own_best() ? lender->own_best() : lender->best();
    if (!IsOfLibrary(own.config())) AddDistinct(kernels, Candidate::Guest(own.config()));
  }
  return kernels;
}

std::vector<Candidate> Series::RunnersUp(int64_t m) const {
  std::vector<Candidate> kernels;
  for (const v1::TaskStatus* anchor : Around(anchor_results_, m, 1)) {
    for (const v1::Timed& finalist : anchor->finalists()) {
      if (!IsOfLibrary(finalist.config())) kernels.push_back(Candidate::Guest(finalist.config()));
    }
  }
  return kernels;
}

std::vector<Candidate> Series::Invite(int follower, const Entrants& entrants, bool hurry) const {
  constexpr std::array<Width, 3> kWidths = {{{1, 0, 0}, {4, 3, 0}, {6, 7, 2}}};
  const bool is_pioneer = pioneers_.contains(follower);
  hurry = hurry && !is_pioneer;
  const Width width = kWidths.at(1 + scouts_.count(follower) - (hurry ? 1 : 0));
  const int64_t m = SizeOf(follower);
  std::vector<Candidate> invited = Favourites(m);
  std::erase_if(invited, [&](const Candidate& one) { return !entrants.Has(one.library); });
  invited.resize(std::min(invited.size(), width.favourites));

  const bool affords_kernels =
      entrants.work().gemm().open_m() || size_ <= kMostCompiled || entrants.libraries().empty();
  if (entrants.admits_own() && affords_kernels) {
    std::vector<Candidate> kernels = Kernels(m, width.anchors);
    if (hurry && kernels.size() > 1) kernels.pop_back();
    if (is_pioneer && entrants.work().gemm().open_m()) {
      for (const Candidate& kernel : RunnersUp(m)) AddDistinct(kernels, kernel);
    }
    invited.insert(invited.begin() + (invited.empty() ? 0 : 1), kernels.begin(), kernels.end());
  }
  if (!entrants.libraries().empty()) {
    const std::string library = entrants.Defaults().front().library;
    for (int rank = 1; rank <= width.suggestions; ++rank) {
      invited.push_back(Candidate::Suggestion(library, rank));
    }
  }
  std::erase_if(invited, [&](const Candidate& one) { return shunned_.contains(one); });
  return invited;
}

}  // namespace tuner
