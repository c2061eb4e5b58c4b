// A job against a made-up device, on a real store.

#include "server/jobs/job.h"

#include <gmock/gmock.h>

#include <deque>
#include <random>

#include "common/device/profiles.h"
#include "server/tasks/work.h"
#include "tests/server/jobs/convolutions.h"

namespace tuner {
namespace {

class JobTest : public testing::Test {
 protected:
  uint64_t Create(const std::vector<double>& weights, uint64_t trials, int channels = 16) {
    v1::JobSpec spec = Convolutions(weights, trials, channels);
    ResolveJob(spec, blobs_);
    return Job::Create(store_, spec);
  }

  std::unique_ptr<Job> Load(uint64_t id) {
    auto job = std::make_unique<Job>(store_, blobs_, id);
    v1::DeviceInfo device;
    device.set_id("hip:0");
    *device.mutable_profile() = BuiltInProfile("mi300x");
    // With no time at all, each call makes one step.
    while (job->is_running() && !job->is_bound()) job->Bind(device, Clock::now());
    return job;
  }

  // Smooth in the parameters, and least when each has its second value.
  static double TimeOf(const v1::Ticket::Point& point) {
    double time = 10;
    for (const uint32_t index : point.indices()) time += std::abs(index - 1.0);
    return time;
  }

  static v1::LeaseResult Pass(const Offer& offer) {
    v1::LeaseResult result;
    for (const auto& point : offer.ticket.points()) {
      result.mutable_passed()->add_entries()->add_samples_us(TimeOf(point));
    }
    return result;
  }

  v1::JobStatus Finish(uint64_t id) {
    const auto job = Load(id);
    while (const auto offer = job->Next("")) job->Record(offer->ticket, Pass(*offer), "");
    EXPECT_EQ(job->status().state(), v1::STATE_DONE);
    return store_.LoadJob(id);
  }

  const TemporaryDirectory directory_;
  Store store_{directory_.path() / "tuner.db"};
  BlobStore blobs_{directory_.path() / "blobs"};
};

TEST_F(JobTest, TheBudgetGoesWhereTheWeightedTimeIs) {
  const v1::JobStatus status = Finish(Create({1, 50, 1}, 60));
  EXPECT_EQ(status.tasks(0).trials() + status.tasks(1).trials() + status.tasks(2).trials(), 60);
  EXPECT_GT(status.tasks(1).trials(), status.tasks(0).trials() + status.tasks(2).trials());
}

TEST_F(JobTest, ANewShapeStartsFromTheRecordsOfAnother) {
  const double learned = Finish(Create({1}, 120)).tasks(0).best().time_us();
  const v1::TaskStatus next = Finish(Create({1}, 8, 48)).tasks(0);
  EXPECT_EQ(next.reused_trials(), 0);
  EXPECT_LE(next.best().time_us(), learned + 2);
  EXPECT_LT(next.best().time_us(), next.baseline().time_us());
}

TEST_F(JobTest, PriorsGuideTheSearchAndNeverWin) {
  v1::JobSpec spec = Convolutions({1}, 120);
  const uint64_t teacher = Job::Create(store_, spec);
  const double learned = Finish(teacher).tasks(0).best().time_us();
  v1::RecordedSpace& prior = *spec.add_priors();
  for (const auto& stored : store_.JobTrials(teacher, 0, 1000)) {
    v1::RecordedSpace::Row& row = *prior.add_rows();
    row.set_time(stored.trial.verdict().time_us() / 1000);
    for (const auto& setting : stored.trial.config().settings()) {
      if (prior.rows_size() == 1) prior.add_parameters(setting.name());
      *row.add_values() = setting.value();
    }
  }
  spec.mutable_options()->set_fresh(true);
  spec.mutable_options()->set_trials(3);
  EXPECT_EQ(Finish(Job::Create(store_, spec)).tasks(0).best().time_us(), learned);

  prior.mutable_rows(0)->add_values();
  EXPECT_THROW(Job::Create(store_, spec), InputError);
}

TEST_F(JobTest, EarlyStoppingEndsASearchThatFindsNoNewLeader) {
  v1::JobSpec spec = Convolutions({1}, 1000);
  spec.mutable_options()->set_early_stopping(5);
  const uint64_t id = Job::Create(store_, spec);
  Finish(id);
  const auto trials = store_.JobTrials(id, 0, 1000);
  const auto leader = std::ranges::min_element(
      trials, {}, [](const auto& stored) { return stored.trial.verdict().time_us(); });
  EXPECT_EQ(trials.end() - leader, 1 + 5);
}

TEST_F(JobTest, NoLaunchExceedsTheJobsOwnLimit) {
  v1::JobSpec spec = Convolutions({1}, 20);
  spec.mutable_options()->set_max_threads_per_block(64);
  const auto job = Load(Job::Create(store_, spec));
  while (const auto offer = job->Next("")) {
    const v1::Extent& block = offer->lease.programs(0).steps().rbegin()->launch().block();
    EXPECT_LE(block.x() * block.y() * block.z(), 64);
    job->Record(offer->ticket, Pass(*offer), "");
  }
  EXPECT_EQ(job->status().state(), v1::STATE_DONE);
}

// Results come late, twice, out of order or never, leases are declined, and the job is reloaded.
TEST_F(JobTest, WhateverHappensToLeasesEachTrialCountsOnce) {
  constexpr uint64_t kBudget = 25;
  for (int seed = 0; seed < 6; ++seed) {
    std::mt19937_64 rng(seed);
    const uint64_t id = Create({1, 2}, kBudget, 64 * seed);
    auto job = Load(id);
    std::deque<Offer> out;
    for (int step = 0; job->is_running(); ++step) {
      ASSERT_LT(step, 5000) << seed;
      if (out.size() < 6) {
        if (auto offer = job->Next("")) out.push_back(std::move(*offer));
      }
      if (out.empty() || !job->is_running()) continue;
      std::swap(out.front(), out[rng() % out.size()]);
      const Offer offer = out.front();
      v1::LeaseResult result = Pass(offer);
      const uint64_t fate = rng() % 30;
      if (fate == 0) {
        job = Load(id);
        continue;
      }
      if (fate > 3) out.pop_front();
      if (fate >= 3 && fate < 6) {
        job->Return(offer.ticket);
        continue;
      }
      if (fate == 6) result.mutable_declined()->set_reason("no memory");
      if (fate == 7) {
        result.mutable_failed()->set_entry(offer.ticket.points_size() - 1);
        result.mutable_failed()->set_outcome(v1::OUTCOME_CRASH);
      }
      job->Record(offer.ticket, result, "");
    }
    std::set<std::string> distinct;
    const auto trials = store_.JobTrials(id, 0, 1000);
    for (const auto& stored : trials) {
      distinct.insert(stored.trial.task() + stored.trial.config().SerializeAsString());
    }
    EXPECT_EQ(trials.size(), kBudget) << seed;
    EXPECT_EQ(distinct.size(), kBudget) << seed;
    EXPECT_EQ(job->status().state(), v1::STATE_DONE) << seed;
  }
}

TEST_F(JobTest, ABaselineThatCrashedInAnEarlierJobIsTriedAgain) {
  const auto job = Load(Create({1}, 1));
  v1::LeaseResult result;
  result.mutable_failed()->set_entry(0);
  result.mutable_failed()->set_outcome(v1::OUTCOME_CRASH);
  while (const auto offer = job->Next("")) job->Record(offer->ticket, result, "");
  EXPECT_EQ(job->status().state(), v1::STATE_FAILED);
  EXPECT_EQ(Finish(Create({1}, 1)).tasks(0).outcomes().at("ok"), 1);
}

TEST_F(JobTest, ALongSearchIsPickedUpWhole) {
  constexpr uint64_t kTrials = 510;
  v1::JobSpec spec = Convolutions({1}, kTrials);
  spec.mutable_options()->set_policy(v1::SEARCH_POLICY_RANDOM);
  ASSERT_EQ(Finish(Job::Create(store_, spec)).tasks(0).trials(), kTrials);
  EXPECT_EQ(Finish(Job::Create(store_, spec)).tasks(0).reused_trials(), kTrials);
}

TEST_F(JobTest, OneStallInAPlayoffDoesNotCostTheBaseline) {
  const auto job = Load(Create({1}, 3));
  bool stalled = false;
  while (const auto offer = job->Next("")) {
    v1::LeaseResult result = Pass(*offer);
    if (offer->ticket.playoff() && !std::exchange(stalled, true)) {
      result.mutable_failed()->set_entry(0);
      result.mutable_failed()->set_outcome(v1::OUTCOME_TIMEOUT);
    }
    job->Record(offer->ticket, result, "");
  }
  EXPECT_EQ(job->status().state(), v1::STATE_DONE);
  EXPECT_TRUE(job->status().tasks(0).has_baseline());
}

TEST_F(JobTest, AHostThatKeepsDecliningFailsTheJobAndNoCandidate) {
  const uint64_t id = Create({1}, 1);
  const auto job = Load(id);
  v1::LeaseResult result;
  result.mutable_declined()->set_reason("hip:0 has no free memory");
  while (const auto offer = job->Next("")) job->Record(offer->ticket, result, "");
  EXPECT_EQ(job->status().state(), v1::STATE_FAILED);
  EXPECT_EQ(job->status().message(), "hip:0 has no free memory");
  EXPECT_EQ(Finish(id).tasks(0).outcomes().at("ok"), 1);
}

}  // namespace
}  // namespace tuner
