// Jobs in which a made-up library competes, on a real store.

#include <gmock/gmock.h>

#include <deque>
#include <map>

#include "common/data/names.h"
#include "common/device/profiles.h"
#include "server/jobs/abridge.h"
#include "server/jobs/job.h"
#include "server/jobs/limits.h"

namespace tuner {
namespace {

using testing::Contains;
using testing::HasSubstr;

constexpr int kSolutions = 40;
constexpr double kDefaultUs = 100;

v1::JobSpec Gemms(int first_m, int last_m, uint64_t trials = 0) {
  v1::JobSpec spec;
  spec.mutable_options()->set_trials(trials);
  for (int m = first_m; m <= last_m; ++m) {
    v1::Work& work = *spec.add_work();
    work.set_weight(1);
    v1::Gemm& gemm = *work.mutable_gemm();
    gemm.set_type(v1::DATA_TYPE_F16);
    gemm.set_output_type(v1::DATA_TYPE_F16);
    gemm.set_m(m);
    gemm.set_n(512);
    gemm.set_k(256);
    gemm.mutable_b()->set_column_major(true);
    gemm.set_open_m(true);
  }
  return spec;
}

// Solution 0 is the default. The best changes with M, and is never among the first suggestions.
int BestSolution(int64_t m) { return m <= 64 ? 20 : m <= 150 ? 25 : 30; }

class RivalsTest : public testing::Test {
 protected:
  RivalsTest() {
    device_.set_id("hip:0");
    *device_.mutable_profile() = BuiltInProfile("mi300x");
    device_.add_libraries()->set_name("hipblaslt");
  }

  v1::LeaseResult Perform(const Offer& offer) {
    v1::LeaseResult result;
    v1::LeaseResult::Passed& passed = *result.mutable_passed();
    for (int index = 0; index < offer.lease.programs_size(); ++index) {
      auto& entry = *passed.add_entries();
      const v1::LibraryCall& call = offer.lease.programs(index).steps(0).library();
      if (call.library().empty()) {
        entry.add_samples_us(
            own_us_ +
            static_cast<double>(
                std::hash<std::string>()(offer.ticket.points(index).SerializeAsString()) % 10));
        continue;
      }
      const std::string& name = call.solution();
      const int solution = name.empty() ? 0 : std::stoi(name.substr(name[0] == '#' ? 1 : 0));
      if (call.library() == lacking_ || solution >= kSolutions) {
        entry.set_unsupported("no such kernel");
      } else if (solution == faulty_) {
        result.mutable_failed()->set_entry(index);
        result.mutable_failed()->set_outcome(v1::OUTCOME_MEMORY_FAULT);
        ++faults_;
        return result;
      } else {
        entry.set_solution(std::to_string(solution));
        entry.add_samples_us(solution == BestSolution(call.gemm().m()) ? 60
                                                                       : kDefaultUs + solution);
      }
    }
    const bool lists = offer.lease.list_solutions() && passed.entries(0).unsupported().empty();
    for (int solution = 0; lists && solution < kSolutions; ++solution) {
      passed.add_solutions(std::to_string(solution));
    }
    return result;
  }

  // With several leases out, as on a worker. It is loaded again after `leases` of them.
  v1::JobStatus Run(const v1::JobSpec& spec, int leases = -1) {
    const uint64_t id = Job::Create(store_, spec);
    std::optional<Job> job;
    std::deque<Offer> out;
    do {
      if (!job || leases-- == 0) job.emplace(store_, blobs_, id).Bind(device_);
      job->Advance(true);
      while (out.size() < 8 && job->HasWork("")) {
        if (auto offer = job->Next("")) out.push_back(std::move(*offer));
      }
      if (out.empty()) continue;
      ++leases_[out.front().ticket.position()];
      const v1::Ticket& ticket = out.front().ticket;
      if (std::ranges::count(CandidatesOf(ticket), deadly_) > 0) {
        ++faults_;
        job->Return(ticket);
      } else {
        job->Record(ticket, Perform(out.front()), "");
      }
      out.pop_front();
    } while (job->is_running());
    return store_.LoadJob(id);
  }

  const TemporaryDirectory directory_;
  Store store_{directory_.path() / "tuner.db"};
  BlobStore blobs_{directory_.path() / "blobs"};
  v1::DeviceInfo device_;
  double own_us_ = 80;
  int faulty_ = -1;
  std::string lacking_;
  // A lease that has it comes back with no result.
  std::optional<Candidate> deadly_;
  int faults_ = 0;
  std::map<uint32_t, int> leases_;
};

TEST_F(RivalsTest, EachSidesBestIsKeptEvenAcrossARestart) {
  faulty_ = 3;
  const v1::TaskStatus task = Run(Gemms(32, 32, 100), 15).tasks(0);
  EXPECT_EQ(task.baseline_name(), "hipblaslt");
  EXPECT_EQ(Describe(task.baseline().config()), "solution= resolved=0");
  EXPECT_EQ(Describe(task.best().config()), "solution=20");
  EXPECT_EQ(task.library_best().time_us(), 60);
  EXPECT_EQ(task.own_best().time_us(), 80);
  EXPECT_GE(task.own_default().time_us(), 80);
  EXPECT_EQ(task.outcomes().at("memory_fault"), 1);
  EXPECT_EQ(task.trials(), 100);
  EXPECT_TRUE(std::ranges::is_sorted(task.finalists(), {}, &v1::Timed::time_us));
}

TEST_F(RivalsTest, OneTrialStillMeetsTheLibraryAndOurDefault) {
  const v1::TaskStatus task = Run(Gemms(32, 32, 1)).tasks(0);
  EXPECT_EQ(task.baseline().time_us(), kDefaultUs);
  EXPECT_EQ(task.best().time_us(), task.own_default().time_us());
}

TEST_F(RivalsTest, ADefaultThatFaultsGivesWayToOurs) {
  faulty_ = 0;
  const v1::TaskStatus task = Run(Gemms(32, 32, 12)).tasks(0);
  EXPECT_EQ(task.state(), v1::STATE_DONE);
  EXPECT_EQ(task.baseline_name(), "default");
  EXPECT_THAT(task.notes(), Contains(HasSubstr("hipblaslt failed with memory_fault")));
  EXPECT_EQ(Describe(task.library_best().config()), "solution=1");
}

TEST_F(RivalsTest, TheBaselineIsTheNamedLibraryOrTheFirstThatCan) {
  device_.add_libraries()->set_name("rocblas");
  v1::JobSpec spec = Gemms(32, 32, 4);
  spec.mutable_options()->set_fresh(true);
  EXPECT_EQ(Run(spec).tasks(0).baseline_name(), "hipblaslt");
  lacking_ = "hipblaslt";
  EXPECT_EQ(Run(spec).tasks(0).baseline_name(), "rocblas");
  spec.mutable_work(0)->set_library("hipblaslt");
  EXPECT_EQ(Run(spec).tasks(0).baseline_name(), "default");
  lacking_ = "";
  spec.mutable_work(0)->set_library("rocblas");
  EXPECT_EQ(Run(spec).tasks(0).baseline_name(), "rocblas");
}

TEST_F(RivalsTest, EitherSideCanBeLeftOut) {
  v1::JobSpec spec = Gemms(32, 32, 6);
  spec.mutable_options()->set_rivals(v1::JobOptions::RIVALS_OWN);
  const v1::TaskStatus own = Run(spec).tasks(0);
  EXPECT_EQ(own.baseline_name(), "default");
  EXPECT_FALSE(own.has_library_best());

  spec.mutable_options()->set_rivals(v1::JobOptions::RIVALS_LIBRARY);
  const v1::TaskStatus called = Run(spec).tasks(0);
  EXPECT_EQ(called.best().config().family(), "hipblaslt");
  EXPECT_FALSE(called.has_own_best());

  device_.clear_libraries();
  EXPECT_THAT(Run(spec).tasks(0).message(), HasSubstr("needs a vendor's library"));
}

TEST_F(RivalsTest, TrialsHoldForOneBuildOfTheLibrary) {
  const v1::JobSpec spec = Gemms(32, 32, 8);
  Run(spec);
  EXPECT_EQ(Run(spec).tasks(0).reused_trials(), 8);
  device_.mutable_libraries(0)->set_version("newer");
  EXPECT_EQ(Run(spec).tasks(0).reused_trials(), 0);
}

TEST_F(RivalsTest, ListedConfigurationsAreMeasuredAfreshAndKeepABetterWinner) {
  v1::JobSpec spec = Gemms(32, 32, 60);
  const v1::TaskStatus tuned = Run(spec).tasks(0);
  v1::Work& work = *spec.mutable_work(0);
  *work.add_only() = tuned.own_best().config();
  *work.add_only() = LibraryConfiguration(Candidate::OfLibrary("hipblaslt", "999"), "");
  *work.add_only() = LibraryConfiguration(Candidate::OfLibrary("cudnn", "1"), "");
  const v1::TaskStatus again = Run(spec).tasks(0);
  EXPECT_EQ(again.outcomes().at("ok"), 2);
  EXPECT_EQ(again.outcomes().at("compile_error"), 2);
  EXPECT_EQ(again.best().time_us(), tuned.own_best().time_us());
  ASSERT_EQ(store_.Winners().size(), 1);
  EXPECT_EQ(store_.Winners()[0].second.best().time_us(), 60);

  faulty_ = 20;
  *work.add_only() = tuned.best().config();
  Run(spec);
  EXPECT_EQ(store_.Winners()[0].second.best().time_us(), tuned.own_best().time_us());
}

TEST_F(RivalsTest, MostShapesOfASeriesTakeOneLeaseAndStillFindTheBest) {
  faulty_ = 2;
  const v1::JobStatus job = Run(Gemms(1, 300));
  ASSERT_EQ(job.state(), v1::STATE_DONE);
  for (int m = 1; m <= job.tasks_size(); ++m) {
    const v1::TaskStatus& task = job.tasks(m - 1);
    EXPECT_EQ(task.baseline().time_us(), kDefaultUs) << m;
    EXPECT_EQ(Describe(task.best().config()), fmt::format("solution={}", BestSolution(m))) << m;
    EXPECT_TRUE(task.has_own_best()) << m;
  }
  EXPECT_GT(std::ranges::count(leases_, 1, [](const auto& one) { return one.second; }), 260);
  EXPECT_LT(faults_, 30);
  EXPECT_LT(Abridge(job).ByteSizeLong(), job.ByteSizeLong() / 5);
}

TEST_F(RivalsTest, ASuggestionThatTakesWorkersDownIsSoonLeftOut) {
  deadly_ = Candidate::Suggestion("hipblaslt", 3);
  v1::JobSpec spec = Gemms(129, 256);
  spec.mutable_options()->set_rivals(v1::JobOptions::RIVALS_LIBRARY);
  EXPECT_EQ(Run(spec).state(), v1::STATE_DONE);
  EXPECT_GT(faults_, 0);
  EXPECT_LT(faults_, 50);
}

TEST_F(RivalsTest, WithoutALibraryAFollowerMeetsOurDefault) {
  device_.clear_libraries();
  v1::JobSpec spec = Gemms(65, 100);
  spec.mutable_options()->set_early_stopping(2);
  const v1::JobStatus job = Run(spec);
  ASSERT_EQ(job.state(), v1::STATE_DONE);
  for (const v1::TaskStatus& task : job.tasks()) {
    EXPECT_EQ(task.baseline_name(), "default");
    EXPECT_LE(task.best().time_us(), task.baseline().time_us());
  }
}

TEST_F(RivalsTest, WithoutALibraryManyShapesKeepToTheirTrials) {
  device_.clear_libraries();
  const v1::JobStatus job = Run(Gemms(1, 33, 40));
  uint64_t trials = 0;
  for (const v1::TaskStatus& task : job.tasks()) trials += task.trials();
  EXPECT_EQ(trials, 40);
}

TEST_F(RivalsTest, EachSeriesOfALargeLogHasItsOwnDeadline) {
  v1::JobSpec spec = Gemms(1, 1250);
  spec.MergeFrom(Gemms(1, 1250));
  for (int position = 0; position < 1250; ++position) {
    spec.mutable_work(position)->mutable_gemm()->set_n(256);
  }
  const v1::JobStatus status;
  std::vector<Series> series = Series::Of(spec, status, device_);
  ASSERT_EQ(series.size(), 2);
  const JobBudget budget(spec);
  const std::vector<Duty> duties = AssignDuties(spec, budget, series);
  const auto deadline = [&](int index) { return duties[series[index].anchors().back()].deadline; };
  EXPECT_GT(deadline(1), deadline(0) + 30);
  EXPECT_LT(deadline(1), PaceSeconds(budget, 2500, 2500) - 30);
  EXPECT_LT(PaceSeconds(budget, 5000, 5000), 270);
  // From 256 up, each anchor is within a quarter of the one before.
  for (int64_t last = 0; const int anchor : series[0].anchors()) {
    const int64_t m = spec.work(anchor).gemm().m();
    EXPECT_TRUE(last < 256 || 4 * m <= 5 * last) << m;
    last = m;
  }
}

TEST_F(RivalsTest, SearchesBeyondTheOpenOnesWaitTheirTurn) {
  constexpr uint64_t kTrials = kMaxOpenSearches + 20;
  v1::JobSpec spec = Gemms(1, kMaxOpenSearches + 5, kTrials);
  spec.mutable_options()->set_policy(v1::SEARCH_POLICY_EXHAUSTIVE);
  // Only a library does fp8, so no space has to be listed.
  for (v1::Work& work : *spec.mutable_work()) {
    work.mutable_gemm()->set_type(v1::DATA_TYPE_F8_E4M3);
    work.mutable_gemm()->set_open_m(false);
  }
  const v1::JobStatus job = Run(spec);
  EXPECT_EQ(job.state(), v1::STATE_DONE) << job.tasks(0).message();
  uint64_t trials = 0;
  for (const v1::TaskStatus& task : job.tasks()) {
    EXPECT_EQ(task.baseline().time_us(), kDefaultUs);
    trials += task.trials();
  }
  EXPECT_EQ(trials, kTrials);
}

}  // namespace
}  // namespace tuner
