// A job's life through tunectl: budgets, memory, pausing, and several commands at once.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::set<Json> Configurations(const std::vector<Json>& trials) {
  std::set<Json> configs;
  for (const Json& trial : trials) configs.insert(trial["config"]);
  return configs;
}

TEST(Jobs, TheExamplesTuneAsTheContractSays) {
  for (const Runtime runtime : {Runtime::kHipDouble, Runtime::kPocl}) {
    const Sandbox sandbox(runtime);
    for (const std::string name : {"scale/scale", "reduction/row_sums"}) {
      const std::string job =
          Example(name + (runtime == Runtime::kPocl ? ".cl.yaml" : ".hip.yaml"));
      const Result result =
          sandbox.Tune(job, {"--policy", "random", "--trials", "3", "--output", "out.json"});
      ASSERT_EQ(result.status, 0) << result;
      const Json object = result.Object();
      EXPECT_TRUE(object["job"].is_string());
      EXPECT_GT(object["seconds"].get<double>(), 0);
      const Json& task = object["tasks"].at(0);
      EXPECT_EQ(task["trials"], 3);
      EXPECT_EQ(task["outcomes"], Json({{"ok", 3}}));
      EXPECT_LE(task["best"]["time_us"].get<double>(), task["baseline"]["time_us"].get<double>());
      EXPECT_EQ(Json::parse(ReadFile(sandbox.path() / "out.json")), object);
      EXPECT_EQ(sandbox.Trials(object["job"]).size(), 3);
    }
    EXPECT_EQ(sandbox.Tunectl({"best", "--json"}).Lines().size(), 2);
  }
}

TEST(Jobs, ARepeatChecksItsWinnerAndALargerBudgetContinues) {
  const Sandbox sandbox;
  ToyJob job = SteadyJob(30);
  job.preamble = "#include \"inner/outer.h\"";
  job.body += "if (i == 0) hip_double_spend(BASE - 50 * MODE);";
  sandbox.Write("inner/outer.h", "#include \"../base.h\"\n");
  sandbox.Write("base.h", "#define BASE 3000\n");
  const auto tune = [&](const std::string& trials, Words options = {}) {
    options.insert(options.end(), {"--policy", "model", "--trials", trials});
    return sandbox.Tune(job.WriteTo(sandbox), options).Object()["tasks"][0];
  };
  const auto counts = [](const Json& task) {
    return std::pair<int, int>(task["trials"], task["reused_trials"]);
  };

  const Json first = tune("5");
  EXPECT_EQ(counts(first), std::pair(5, 0));
  job.keys = "# A comment changes nothing.";
  const Json repeat = tune("5");
  EXPECT_EQ(counts(repeat), std::pair(0, 5));
  EXPECT_EQ(repeat["best"]["config"], first["best"]["config"]);
  EXPECT_NE(repeat["best"]["time_us"], first["best"]["time_us"]);

  EXPECT_EQ(counts(tune("8")), std::pair(3, 5));
  std::vector<Json> both = sandbox.Trials("1");
  std::ranges::copy(sandbox.Trials("3"), std::back_inserter(both));
  EXPECT_EQ(Configurations(both).size(), 8);

  EXPECT_EQ(counts(tune("2", {"--fresh"})), std::pair(2, 0));
  sandbox.Write("base.h", "#define BASE 3001\n");
  EXPECT_EQ(counts(tune("2")), std::pair(2, 0));
}

TEST(Jobs, AStoredWinnerMeetsTheLeadersThatCameAfterIt) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  const auto worker = sandbox.StartWorker();
  ToyJob toy = SteadyJob(1000);
  toy.body += "if (i == 0) hip_double_spend(MODE < 2 ? 5000 : 1000);";
  const std::string job = toy.WriteTo(sandbox);
  EXPECT_EQ(sandbox.Tune(job, {"--trials", "2"}).status, 0);
  const std::string unfinished = sandbox.Submit(job, {"--policy", "exhaustive"});
  WaitUntil("more trials", [&] { return sandbox.Trials(unfinished).size() >= 3; });
  sandbox.Tunectl({"cancel", unfinished});
  EXPECT_GE(sandbox.Tune(job, {"--trials", "2"}).Object()["tasks"][0]["best"]["config"]["MODE"], 2);
  // Another deadline makes another search, which still meets the winner.
  const Json other = sandbox.Tune(job, {"--trials", "1", "--timeout", "9"}).Object()["tasks"][0];
  EXPECT_GE(other["best"]["config"]["MODE"], 2);
}

TEST(Jobs, ACancelledHangFreesItsDevice) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  const auto worker = sandbox.StartWorker();
  ToyJob hang = SteadyJob(2);
  hang.body += "if (MODE == 1) hip_double_end(HIP_DOUBLE_MEMORY_FAULT + HIP_DOUBLE_SILENCE_ONLY);";
  const std::string job = sandbox.Submit(hang.WriteTo(sandbox, "hang"), {"--timeout", "9999"});
  const std::string other = SteadyJob(2).WriteTo(sandbox);
  sleep(2);
  sandbox.Tunectl({"cancel", job});
  EXPECT_EQ(sandbox.Tune(other).status, 0);
}

TEST(Jobs, FinalistsThatDoNotFitTogetherStillHaveAPlayoff) {
  Sandbox sandbox;
  sandbox.Set("HIP_DOUBLE_MEMORY_MIB", "64");
  ToyJob job = SteadyJob(5, 3000);
  job.signature += ", GLOBAL float* room";
  job.arguments.emplace_back("{name: room, type: f32, size: 4000000, access: workspace}");
  EXPECT_EQ(sandbox.Tune(job.WriteTo(sandbox)).Object()["state"], "done");
}

TEST(Jobs, ResultsOfAnotherToolchainAreNotReused) {
  Sandbox sandbox;
  const auto server = sandbox.StartServer();
  const std::string job = SteadyJob(2).WriteTo(sandbox);
  for (const std::string rocm : {"6", "7"}) {
    sandbox.Set("HIP_DOUBLE_ROCM", rocm);
    const auto worker = sandbox.StartWorker();
    EXPECT_EQ(sandbox.Tune(job).Object()["tasks"][0]["trials"], 2);
    worker->Signal(SIGTERM);
    EXPECT_EQ(worker->Wait().status, 0);
  }
}

TEST(Jobs, ATimeBudgetOrAnEndToProgressStopsAHugeSearch) {
  const Sandbox sandbox;
  const std::string job = SteadyJob(100'000, 300).WriteTo(sandbox);
  const Json timed = sandbox.Tune(job, {"--policy", "model", "--time", "3s"}).Object();
  EXPECT_EQ(timed["state"], "done");
  EXPECT_GE(timed["seconds"].get<double>(), 3);
  EXPECT_EQ(sandbox.Tune(job, {"--policy", "model", "--time", "3s"}).Object()["trials"], 0);
  EXPECT_EQ(sandbox.Tune(job, {"--policy", "model"}).Object()["state"], "done");
}

TEST(Jobs, IdenticalLinesAreTunedOnceAndEveryTaskGetsItsBaseline) {
  const Sandbox sandbox;
  const std::string line =
      "MIOpenDriver conv -n 1 -c {} -H 6 -W 5 -k 8 -y 3 -x 3 -p 1 -q 1 -F 1 -I NHWC -f NHWC -O "
      "NHWC\n";
  sandbox.Write("log.txt", fmt::format(fmt::runtime("  3 " + line + line + line +
                                                    "MIOpenDriver convint8 -F 1\n"),
                                       4, 7, 4));
  const Json job = sandbox.Tune("log.txt", {"--policy", "model", "--trials", "1"}).Object();
  ASSERT_EQ(job["tasks"].size(), 2) << job;
  EXPECT_EQ(job["tasks"][0]["weight"], 4);
  EXPECT_EQ(job["skipped"].size(), 1);
  for (const Json& task : job["tasks"]) {
    EXPECT_EQ(task["outcomes"], Json({{"ok", 1}}));
    EXPECT_EQ(task["best"]["config"], task["baseline"]["config"]);
  }
}

TEST(Jobs, CtrlCOrAKillKeepsWhatWasMeasured) {
  for (const int signal : {SIGINT, SIGKILL}) {
    const Sandbox sandbox;
    const auto tune = sandbox.StartTunectl(
        {"tune", SteadyJob(30, 5000).WriteTo(sandbox), "--policy", "exhaustive"});
    WaitUntil("some trials", [&] { return sandbox.Job().value("trials", 0) >= 3; });
    tune->Signal(signal);
    EXPECT_NE(tune->Wait().status, 0);
    WaitUntil("the local server to go",
              [&] { return TryLock(sandbox.database() + ".lock").has_value(); });
    EXPECT_EQ(sandbox.Job()["state"], "paused");
    const std::vector<Json> before = sandbox.Trials();
    EXPECT_GE(before.size(), 3);

    const Result resumed = sandbox.Tunectl({"resume", "1", "--json"});
    EXPECT_EQ(resumed.status, 0) << resumed;
    const std::vector<Json> after = sandbox.Trials();
    ASSERT_EQ(after.size(), 30);
    EXPECT_EQ(Configurations(after).size(), 30);
    EXPECT_TRUE(std::equal(before.begin(), before.end(), after.begin()));
  }
}

TEST(Jobs, LocalCommandsAtOnceShareOneServer) {
  const Sandbox sandbox;
  std::vector<std::unique_ptr<Process>> commands;
  for (const int count : {3, 5, 5, 9}) {
    const std::string job = SteadyJob(count).WriteTo(sandbox, fmt::format("toy{}", count));
    commands.push_back(sandbox.StartTunectl({"tune", job, "--policy", "exhaustive", "--json"}));
  }
  std::set<std::string> jobs;
  for (const auto& command : commands) {
    const Result result = command->Wait();
    EXPECT_EQ(result.status, 0) << result;
    jobs.insert(result.Object()["job"]);
  }
  EXPECT_THAT(jobs, testing::ElementsAre("1", "2", "3", "4"));
}

TEST(Jobs, ALocalJobOutlivesItsWorkerAndItsServer) {
  const Sandbox sandbox;
  const auto tune = sandbox.StartTunectl(
      {"tune", SteadyJob(30, 5000).WriteTo(sandbox), "--policy", "exhaustive", "--json"});
  WaitUntil("some trials", [&] {
    return tune->err().find("running") != std::string::npos && sandbox.Trials().size() >= 2;
  });
  const pid_t server = ChildrenOf(tune->pid()).at(0);
  kill(ChildrenOf(server).at(0), SIGKILL);
  WaitUntil("more trials", [&] { return sandbox.Trials().size() >= 10; });
  kill(server, SIGKILL);
  const Result result = tune->Wait();
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.Object()["tasks"][0]["outcomes"], Json({{"ok", 30}}));
}

TEST(Jobs, ASubmittedJobWaitsForAWorkerAndCanBeCancelledAndResumed) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  const std::string job = sandbox.Submit(SteadyJob(4).WriteTo(sandbox), {"--policy", "exhaustive"});
  const auto watch = sandbox.Start({"tunectl", "watch", job, "--server", sandbox.address()});
  WaitUntil("the message",
            [&] { return watch->err().find("no worker is connected") != std::string::npos; });
  EXPECT_EQ(sandbox.Tunectl({"cancel", job}).status, 0);
  EXPECT_EQ(watch->Wait().status, 1);

  const auto worker = sandbox.StartWorker();
  EXPECT_EQ(sandbox.Job()["state"], "cancelled");
  EXPECT_TRUE(sandbox.Trials().empty());
  EXPECT_EQ(sandbox.Tunectl({"resume", job}).status, 0);
  EXPECT_EQ(sandbox.Tunectl({"watch", job, "--json"}).Object()["tasks"][0]["outcomes"],
            Json({{"ok", 4}}));
  EXPECT_THAT(sandbox.Tunectl({"cancel", job}).err, HasSubstr("already done"));
}

TEST(Check, CompilesForAChipThatIsNotThereWithTheRealHipRtc) {
  Sandbox sandbox(Runtime::kPocl);
  for (const std::string variable : {"TUNER_HIP_LIBRARY", "TUNER_HIPRTC_LIBRARY"})
    sandbox.Set(variable, "");
  for (const std::string input : {"reduction/row_sums.hip.yaml", "convs.txt"}) {
    const Result result = sandbox
                              .Start({"tunectl", "check", Example(input), "--target", "gfx906",
                                      "--samples", "2", "--json"})
                              ->Wait();
    ASSERT_EQ(result.status, 0) << result;
    const Json sample = result.Object()["tasks"][0]["samples"][1];
    EXPECT_EQ(sample["outcome"], "ok") << sample;
    EXPECT_GT(sample["resources"]["registers"].get<int>(), 0);
    EXPECT_GT(sample["resources"]["occupancy"].get<double>(), 0);
  }
}

TEST(Replay, PrintsEachRowOnceAndTheSameForOneSeed) {
  const Sandbox sandbox;
  std::string space = "a,b,time_ms,status\n";
  for (int a = 1; a <= 12; ++a) {
    for (int b = 1; b <= 12; ++b)
      space += fmt::format("{},{},{},ok\n", a, b, 1 + (a - 9) * (a - 9) + (b - 4) * (b - 4));
  }
  const Words replay = {"tunectl",  "replay",      sandbox.Write("space.csv", space),
                        "--trials", "40",          "--seed",
                        "3",        "--in-flight", "2"};
  const Result result = sandbox.Start(replay)->Wait();
  EXPECT_THAT(result.out,
              AllOf(testing::StartsWith("a,b,time_ms,status\n"), HasSubstr("\n9,4,1,ok\n")));
  EXPECT_EQ(std::ranges::count(result.out, '\n'), 41);
  EXPECT_EQ(sandbox.Start(replay)->Wait().out, result.out);
}

}  // namespace
}  // namespace tuner::test
