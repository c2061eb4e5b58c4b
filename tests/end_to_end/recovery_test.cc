// Losing a worker or the server loses no trial, and counts none twice.

#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

constexpr int kTrials = 30;

class Recovery : public testing::Test {
 protected:
  Recovery() {
    sandbox_.Submit(SteadyJob(kTrials, 5000).WriteTo(sandbox_), {"--policy", "exhaustive"});
    watch_ = sandbox_.Start({"tunectl", "watch", "1", "--json", "--server", sandbox_.address()});
    WaitUntil("some trials", [&] { return (acknowledged_ = sandbox_.Trials()).size() >= 3; });
  }

  void ExpectEveryTrialOnce() {
    const Result result = watch_->Wait();
    ASSERT_EQ(result.status, 0) << result;
    EXPECT_EQ(result.Object()["tasks"][0]["outcomes"], Json({{"ok", kTrials}}));
    const std::vector<Json> trials = sandbox_.Trials();
    ASSERT_EQ(trials.size(), kTrials);
    EXPECT_EQ(ByMode(trials).size(), kTrials);
    EXPECT_TRUE(std::equal(acknowledged_.begin(), acknowledged_.end(), trials.begin()));
  }

  const Sandbox sandbox_;
  std::unique_ptr<Process> server_ = sandbox_.StartServer();
  std::unique_ptr<Process> worker_ = sandbox_.StartWorker();
  std::unique_ptr<Process> watch_;
  std::vector<Json> acknowledged_;
};

TEST_F(Recovery, ARestartedServerResumesItsJobs) {
  server_.reset();
  server_ = sandbox_.StartServer();
  ExpectEveryTrialOnce();
}

TEST_F(Recovery, AKilledWorkersLeasesGoToAnother) {
  worker_.reset();
  worker_ = sandbox_.StartWorker();
  ExpectEveryTrialOnce();
  // The new worker has cleared away the dead one's files.
  const fs::path workers = sandbox_.path() / ("tuner-" + std::to_string(geteuid())) / "workers";
  EXPECT_EQ(std::distance(fs::directory_iterator(workers), {}), 1);
}

TEST_F(Recovery, ASilentWorkersLeasesLapseAndItsLateResultsCountOnce) {
  worker_->Signal(SIGSTOP);
  WaitUntil("its leases to lapse", [&] {
    return sandbox_.Tunectl({"workers", "--json"}).out.empty();
  });
  const auto other = sandbox_.StartWorker();
  worker_->Signal(SIGCONT);
  ExpectEveryTrialOnce();
}

TEST_F(Recovery, SigtermDrainsAWorker) {
  worker_->Signal(SIGTERM);
  EXPECT_EQ(worker_->Wait().status, 0);
  WaitUntil("it to leave",
            [&] { return server_->err().find("left, holding") != std::string::npos; });
  EXPECT_THAT(server_->err(), testing::HasSubstr("left, holding 0 leases"));
  worker_ = sandbox_.StartWorker();
  ExpectEveryTrialOnce();
}

}  // namespace
}  // namespace tuner::test
