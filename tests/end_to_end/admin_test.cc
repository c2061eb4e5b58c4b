// Backup, pruning, limits and full disks.

#include <gmock/gmock.h>

#include <numeric>

#include "tests/support/namespaces.h"
#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

using testing::HasSubstr;

const fs::path kPrograms = TUNER_BINARY_DIR "/bin";

size_t CountFiles(const fs::path& directory) {
  return std::distance(fs::directory_iterator(directory), {});
}

// Its one input is a file of that many elements.
std::string JobWithInput(const Sandbox& sandbox, size_t count) {
  std::vector<float> values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  sandbox.Write("x.npy",
                Npy("<f4", count, {reinterpret_cast<const char*>(values.data()), 4 * count}));
  ToyJob job{.n = 64};
  job.arguments.back() = "{name: x, type: f32, file: x.npy}";
  return job.WriteTo(sandbox, "with_input");
}

TEST(Backup, OfARunningJobIsADatabaseThatFinishesIt) {
  constexpr int kTrials = 12;
  const Sandbox live;
  const Sandbox restored;
  const auto server = live.StartServer();
  const auto worker = live.StartWorker();
  live.Submit(SteadyJob(kTrials, 50'000).WriteTo(live), {"--policy", "exhaustive"});
  // Larger than one part of the stream.
  live.Submit(JobWithInput(live, 700'000), {"--priority", "-1"});
  std::vector<Json> before;
  WaitUntil("a trial", [&] { return !(before = live.Trials()).empty(); });

  const Result result = live.Tunectl({"backup", restored.database()});
  ASSERT_EQ(result.status, 0) << result;
  live.Tunectl({"cancel", "1"});
  live.Tunectl({"cancel", "2"});
  EXPECT_EQ(fs::status(restored.database()).permissions() & fs::perms::others_all, fs::perms::none);

  const auto second_server = restored.StartServer();
  const auto second_worker = restored.StartWorker();
  for (const char* job : {"1", "2"}) EXPECT_EQ(restored.Tunectl({"watch", job}).status, 0);
  const std::vector<Json> after = restored.Trials();
  ASSERT_EQ(after.size(), kTrials);
  EXPECT_TRUE(std::equal(before.begin(), before.end(), after.begin()));
}

TEST(Backup, ReplacesNothingAndLeavesNothingWhenItFails) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  sandbox.Submit(ToyJob().WriteTo(sandbox));
  sandbox.Write("old-wal", "");
  for (const std::string& file : {sandbox.database(), std::string("old")}) {
    const Result result = sandbox.Tunectl({"backup", file});
    EXPECT_EQ(result.status, 2);
    EXPECT_THAT(result.err, HasSubstr("a backup replaces nothing"));
  }

  WriteFile(*fs::directory_iterator(sandbox.database() + ".blobs"), "rot");
  fs::create_directory(sandbox.path() / "backups");
  const Result result = sandbox.Tunectl({"backup", "backups/new"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, HasSubstr("is damaged"));
  EXPECT_EQ(CountFiles(sandbox.path() / "backups"), 0);
}

TEST(Prune, RemovesEndedJobsAndKeepsWinnersAndWhatRunningJobsNeed) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  auto worker = sandbox.StartWorker();
  const std::string first = SteadyJob(3).WriteTo(sandbox);
  ASSERT_EQ(sandbox.Tune(first).status, 0);
  worker.reset();
  sandbox.Submit(JobWithInput(sandbox, 64));
  const fs::path blobs = sandbox.database() + ".blobs";
  for (const fs::path& blob : fs::directory_iterator(blobs)) {
    fs::last_write_time(blob, fs::last_write_time(blob) - std::chrono::hours(2));
  }
  const std::string winners = sandbox.Tunectl({"best", "--json"}).out;

  EXPECT_EQ(sandbox.Tunectl({"prune", "--older-than", "1d", "--json"}).Object()["jobs"], 0);
  EXPECT_EQ(sandbox.Tunectl({"prune", "--older-than", "0s", "--dry-run"}).out,
            "would remove 1 job, 3 trials and 1 blob\n");
  EXPECT_EQ(sandbox.Trials().size(), 3);
  EXPECT_EQ(CountFiles(blobs), 3);
  EXPECT_THAT(sandbox.Tunectl({"prune", "--older-than", "0s"}).out,
              testing::StartsWith("removed 1 job, 3 trials and 1 blob, and freed"));
  EXPECT_THAT(sandbox.Tunectl({"trials", "1"}).err, HasSubstr("there is no job 1"));
  EXPECT_EQ(CountFiles(blobs), 2);
  EXPECT_EQ(sandbox.Tunectl({"best", "--json"}).out, winners);

  worker = sandbox.StartWorker();
  EXPECT_EQ(sandbox.Tunectl({"watch", "2"}).status, 0);
  EXPECT_EQ(sandbox.Tune(first).status, 0);
}

TEST(Prune, RefusesAnAgeThatCouldBeMisread) {
  const Sandbox sandbox;
  for (const char* age : {"30", "3m", "-1d", "d"}) {
    const Result result = sandbox.Tunectl({"prune", std::string("--older-than=") + age});
    EXPECT_EQ(result.status, 2) << age;
    EXPECT_THAT(result.err, HasSubstr("is not an age such as 30d"));
  }
}

// A server whose files may not pass 1 MiB: on a disk of that size, or else by a limit on each file.
class FullDisk : public testing::Test {
 protected:
  FullDisk() {
    fs::create_directory(sandbox_.path() / "disk");
    if (!Namespaces::AreAllowed()) return;
    host_.emplace(sandbox_);
    host_->Run("mount -t tmpfs -o size=1m none disk");
  }

  std::unique_ptr<Process> StartServer(bool has_room) const {
    Words command = {kPrograms / "tuner-server", "--db", "disk/tuner.db", "--listen",
                     sandbox_.address()};
    if (host_) {
      if (has_room) host_->Run("mount -o remount,size=64m disk");
      command = host_->Enter(command);
    } else if (!has_room) {
      command.insert(command.begin(),
                     {"/usr/bin/env", "--ignore-signal=XFSZ", "prlimit", "--fsize=1048576"});
    }
    auto server = sandbox_.Start(command);
    WaitUntil("the server", [&] { return Tunectl({"jobs"}).status == 0; });
    return server;
  }

  Result Tunectl(Words arguments) const {
    arguments.insert(arguments.begin(), "tunectl");
    arguments.push_back("--server=" + sandbox_.address());
    return sandbox_.Start(arguments)->Wait();
  }

  static auto NamesTheCause() { return testing::ContainsRegex("is full|No space left|too large"); }

  const Sandbox sandbox_;
  std::optional<Namespaces> host_;
};

TEST_F(FullDisk, StopsTheServerWhichGoesOnOnceThereIsRoom) {
  constexpr int kTrials = 80;
  auto server = StartServer(false);
  const auto worker = sandbox_.Start({"tuner-worker", "--server", sandbox_.address()});
  Tunectl({"submit", SteadyJob(kTrials).WriteTo(sandbox_), "--policy", "exhaustive"});
  std::vector<Json> before;
  WaitUntil("the server to stop", [&] {
    const Result listed = Tunectl({"trials", "1", "--json"});
    if (listed.status == 0) before = listed.Lines();
    return server->HasEnded();
  });
  EXPECT_EQ(server->Wait().status, 1);
  EXPECT_THAT(server->err(), testing::AllOf(HasSubstr("the server stops"), NamesTheCause()));

  server = StartServer(true);
  EXPECT_EQ(Tunectl({"watch", "1"}).status, 0);
  const std::vector<Json> after = Tunectl({"trials", "1", "--json"}).Lines();
  ASSERT_EQ(after.size(), kTrials);
  EXPECT_EQ(ByMode(after).size(), kTrials);
  EXPECT_TRUE(std::equal(before.begin(), before.end(), after.begin()));
}

TEST_F(FullDisk, RefusesAnUploadThatDoesNotFitAndKeepsNoPartOfIt) {
  const auto server = StartServer(false);
  const Result refused = Tunectl({"submit", JobWithInput(sandbox_, 500'000)});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.err, NamesTheCause());
  EXPECT_EQ(Tunectl({"submit", JobWithInput(sandbox_, 50'000)}).out, "1\n");
}

TEST_F(FullDisk, RefusesABackupThatWouldFillIt) {
  if (!host_) GTEST_SKIP() << "namespaces are not allowed";
  const auto server = StartServer(false);
  EXPECT_THAT(Tunectl({"backup", "copy"}).err, HasSubstr("MiB free beside"));
  EXPECT_FALSE(server->HasEnded());
}

TEST_F(FullDisk, OfAWorkerIsBlamedOnNoCandidate) {
  if (!host_) GTEST_SKIP() << "namespaces are not allowed";
  constexpr int kTrials = 12;
  host_->Run("mount -o remount,size=64m disk");
  const auto server = sandbox_.StartServer();
  const auto worker =
      sandbox_.Start(host_->Enter({"/usr/bin/env", "TMPDIR=" + (sandbox_.path() / "disk").string(),
                                   kPrograms / "tuner-worker", "--server", sandbox_.address()}));
  sandbox_.Submit(SteadyJob(kTrials, 30'000).WriteTo(sandbox_), {"--policy", "exhaustive"});
  WaitUntil("a trial", [&] { return !sandbox_.Trials().empty(); });

  // Again and again, since compiles that were under way give their room back.
  const auto has_declined = [&] {
    return server->err().find("No space left") != std::string::npos;
  };
  WaitUntil("the worker to decline", [&] {
    host_->Run("head -c 64M /dev/zero >>disk/ballast || true");
    return has_declined() || sandbox_.Job()["state"] != "running";
  });
  EXPECT_TRUE(has_declined());
  host_->Run("rm disk/ballast");
  const Result result = sandbox_.Tunectl({"watch", "1", "--json"});
  EXPECT_EQ(result.Object()["tasks"][0]["outcomes"], Json({{"ok", kTrials}})) << result;
}

}  // namespace
}  // namespace tuner::test
