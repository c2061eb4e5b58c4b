// The dispatcher against made-up workers, on a real store.

#include "server/dispatch/dispatcher.h"

#include <gmock/gmock.h>

#include "common/device/profiles.h"
#include "server/jobs/limits.h"
#include "tests/server/jobs/convolutions.h"

namespace tuner {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

struct FakeLink : WorkerLink {
  void Send(v1::ServerMessage message) override {
    if (message.has_lease()) leases.push_back(message.lease());
    if (message.has_acknowledge()) acknowledged.push_back(message.acknowledge());
  }
  void Close(Ending, const std::string&) override {}

  std::vector<v1::Lease> leases;
  std::vector<uint64_t> acknowledged;
};

v1::WorkerMessage Pass(const v1::Lease& lease) {
  v1::WorkerMessage message;
  message.mutable_result()->set_lease(lease.id());
  message.mutable_result()->set_ticket(lease.ticket());
  message.mutable_result()->mutable_passed()->add_entries()->add_samples_us(1);
  return message;
}

class DispatcherTest : public testing::Test {
 protected:
  std::shared_ptr<FakeLink> Connect(const std::string& product, v1::DeviceInfo info = {}) {
    v1::WorkerMessage message;
    v1::Presence& presence = *message.mutable_presence();
    presence.set_revision(v1::PROTOCOL_REVISION_CURRENT);
    presence.set_capacity(4);
    v1::DeviceInfo& device = *presence.mutable_status()->add_devices()->mutable_info();
    device = std::move(info);
    device.set_id("hip:0");
    *device.mutable_profile() = BuiltInProfile(product);
    auto link = std::make_shared<FakeLink>();
    dispatcher_.Receive(link, message);
    return link;
  }

  uint64_t Submit(const v1::JobSpec& spec) {
    const uint64_t job = dispatcher_.Submit(spec);
    while (dispatcher_.Tick()) {
    }
    return job;
  }

  const TemporaryDirectory directory_;
  const fs::path path_ = directory_.path() / "tuner.db";
  Store store_{path_};
  BlobStore blobs_{directory_.path() / "blobs"};
  Dispatcher dispatcher_{store_, blobs_, [] {}};
};

TEST_F(DispatcherTest, AResultIsAcknowledgedOnlyOnceItIsCommitted) {
  const auto worker = Connect("mi300x");
  const uint64_t job = Submit(Convolutions({1}, 10));
  dispatcher_.Commit();
  Store other(path_);

  const v1::Lease lease = worker->leases.at(0);
  dispatcher_.Receive(worker, Pass(lease));
  EXPECT_THAT(worker->acknowledged, testing::IsEmpty());
  dispatcher_.Commit();
  EXPECT_THAT(worker->acknowledged, testing::ElementsAre(lease.id()));
  EXPECT_EQ(other.JobTrials(job, 0, 10).size(), 1);
}

TEST_F(DispatcherTest, AResultThatComesBeforeARestartedJobIsReadyIsKept) {
  const auto before = Connect("mi300x");
  const uint64_t job = Submit(Convolutions({1}, 10));
  Dispatcher restarted(store_, blobs_, [] {});

  const auto after = std::make_shared<FakeLink>();
  v1::WorkerMessage greeting;
  greeting.mutable_presence()->set_revision(v1::PROTOCOL_REVISION_CURRENT);
  restarted.Receive(after, greeting);
  restarted.Receive(after, Pass(before->leases.at(1)));
  restarted.Commit();
  EXPECT_THAT(after->acknowledged, testing::IsEmpty());
  while (restarted.Tick()) {
  }
  restarted.Commit();
  EXPECT_EQ(after->acknowledged.size(), 1);
  EXPECT_EQ(store_.JobTrials(job, 0, 10).size(), 1);
}

TEST_F(DispatcherTest, ASmallJobSpreadsOverItsKindOfDeviceAndNoOther) {
  const auto other = Connect("gfx906");
  const std::array workers = {Connect("mi300x"), Connect("mi300x"), Connect("mi300x")};
  Submit(Convolutions({1}, 6));
  EXPECT_EQ(other->leases.size(), 0);
  for (const auto& worker : workers) EXPECT_EQ(worker->leases.size(), 2);
}

TEST_F(DispatcherTest, AJobFailsOnceItHasWaitedAsLongAsItMay) {
  v1::JobSpec spec = Convolutions({1}, 6);
  spec.mutable_options()->set_wait_seconds(1e-9);
  const v1::JobStatus status = dispatcher_.Status(Submit(spec));
  EXPECT_EQ(status.state(), v1::STATE_FAILED);
  EXPECT_THAT(status.message(), HasSubstr("no worker is connected"));
}

TEST_F(DispatcherTest, CommandsWaitForAWorkerThatAllowsThem) {
  Connect("mi300x");
  v1::JobSpec spec;
  spec.add_work()->mutable_command();
  EXPECT_THAT(dispatcher_.Status(Submit(spec)).waiting_for(), HasSubstr("--allow-commands"));

  v1::DeviceInfo willing;
  willing.set_runs_commands(true);
  Connect("mi300x", willing);
  const Demands demands(spec);
  EXPECT_EQ(dispatcher_.fleet().CountDevices([&](auto& one) { return demands.AreMetBy(one); }), 1);
}

TEST_F(DispatcherTest, AJobKeepsToOneBuildOfALibrary) {
  v1::DeviceInfo info;
  info.add_libraries()->set_name("miopen");
  const auto first = Connect("mi300x", info);
  Submit(Convolutions({1}, 20));
  info.mutable_libraries(0)->set_version("newer");
  EXPECT_THAT(Connect("mi300x", info)->leases, testing::IsEmpty());
  EXPECT_FALSE(first->leases.empty());
}

TEST_F(DispatcherTest, AJobGoesOnWhenItsWorkersComeBackWithLibraries) {
  const auto before = Connect("mi300x");
  v1::JobSpec spec = Convolutions({1}, 20);
  // It would otherwise wait some seconds for the same workers.
  spec.mutable_options()->set_wait_seconds(1e-9);
  Submit(spec);
  dispatcher_.Disconnect(before.get());
  v1::DeviceInfo info;
  info.add_libraries()->set_name("miopen");
  const auto after = Connect("mi300x", info);
  while (dispatcher_.Tick()) {
  }
  EXPECT_TRUE(after->leases.at(0).list_solutions());
}

TEST_F(DispatcherTest, RefusesJobsAndTrialsPastTheLimits) {
  EXPECT_THAT([&] { Submit(Convolutions({1}, kMaxTrialsOfJob + 1)); },
              ThrowsMessage<InputError>(HasSubstr("at most 10000000 trials")));
  const v1::JobSpec spec = Convolutions({1}, kMaxTrialsOfJob);
  for (size_t job = 0; job < kMaxRunningJobs; ++job) Job::Create(store_, spec);
  Dispatcher full(store_, blobs_, [] {});
  const auto is_refused = ThrowsMessage<InputError>(HasSubstr("at most 1000 jobs at once"));
  EXPECT_THAT([&] { full.Submit(spec); }, is_refused);

  full.SetState(1, v1::STATE_PAUSED);
  full.Submit(spec);
  EXPECT_THAT([&] { full.SetState(1, v1::STATE_RUNNING); }, is_refused);
  full.SetState(1, v1::STATE_CANCELLED);
}

}  // namespace
}  // namespace tuner
