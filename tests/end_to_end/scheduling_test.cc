// Several jobs, models and programs on one fleet.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

using testing::HasSubstr;

class Scheduling : public testing::Test {
 protected:
  std::string Submit(const std::string& name, const ToyJob& job, Words options = {}) {
    options.insert(options.end(), {"--policy", "exhaustive"});
    return sandbox_.Submit(job.WriteTo(sandbox_, name), options);
  }
  Json Finish(const std::string& job) {
    return sandbox_.Tunectl({"watch", job, "--json"}).Object();
  }
  int TrialsOf(const std::string& job) { return sandbox_.Job(job)["trials"]; }

  Sandbox sandbox_;
  const std::unique_ptr<Process> server_ = sandbox_.StartServer();
};

TEST_F(Scheduling, AHigherPriorityGoesFirstAndWaitingSpendsNoBudget) {
  const std::string low = Submit("low", SteadyJob(1000), {"--time", "2s"});
  const std::string high = Submit("high", SteadyJob(40), {"--priority", "1"});
  const auto worker = sandbox_.StartWorker();
  EXPECT_EQ(Finish(high)["trials"], 40);
  const Json waited = Finish(low);
  EXPECT_EQ(waited["state"], "done");
  const std::vector<Json> first = sandbox_.Trials(high);
  const std::vector<Json> second = sandbox_.Trials(low);
  EXPECT_GT(waited["seconds"].get<double>(), first[30]["at_seconds"].get<double>() + 2);
  ASSERT_FALSE(second.empty());
  EXPECT_GT(second.front()["at_seconds"], first[30]["at_seconds"]);
}

TEST_F(Scheduling, AJobOfLongTrialsDoesNotCrowdOutOneOfShortTrials) {
  const std::string slow = Submit("slow", SteadyJob(1000, 250'000));
  const std::string quick = Submit("quick", SteadyJob(60));
  const auto worker = sandbox_.StartWorker();
  EXPECT_EQ(Finish(quick)["trials"], 60);
  EXPECT_THAT(TrialsOf(slow), testing::AllOf(testing::Gt(0), testing::Lt(30)));
}

TEST_F(Scheduling, AJobMayNameAModelOrAReleaseOrTuneForEach) {
  const auto start = [&](const std::string& name, const std::string& arch,
                         const std::string& rocm) {
    sandbox_.Set("HIP_DOUBLE_NAME", "AMD Instinct " + name);
    sandbox_.Set("HIP_DOUBLE_ARCH", arch);
    sandbox_.Set("HIP_DOUBLE_ROCM", rocm);
    return sandbox_.StartWorker({"--name", name});
  };
  const auto old = start("MI210", "gfx90a:xnack-", "6");
  const auto recent = start("MI300X", "gfx942", "7");
  const auto places = [&](const Words& options) {
    const std::string job = Submit("toy", SteadyJob(3), options);
    EXPECT_EQ(Finish(job)["state"], "done");
    std::multiset<std::string> workers;
    for (const Json& trial : sandbox_.Trials(job)) workers.insert(trial["ran_on"]);
    return std::pair<int, int>(workers.count("MI210/hip:0"), workers.count("MI300X/hip:0"));
  };
  EXPECT_EQ(places({"--gpu", "mi300x"}), std::pair(0, 3));
  EXPECT_EQ(places({"--gpu", "gfx90a"}), std::pair(3, 0));
  EXPECT_EQ(places({"--rocm", "7", "--fresh"}), std::pair(0, 3));
  EXPECT_EQ(places({"--each-model", "--fresh"}), std::pair(3, 3));
  EXPECT_EQ(Finish("4")["tasks"][1]["name"], "toy on AMD Instinct MI300X");
  EXPECT_THAT(places({"--fresh"}), testing::AnyOf(std::pair(0, 3), std::pair(3, 0)));

  const std::string unmatched = Submit("toy", SteadyJob(3), {"--gpu", "MI300"});
  EXPECT_THAT(sandbox_.Job(unmatched)["waiting_for"].get<std::string>(),
              HasSubstr("the model MI300"));
}

TEST_F(Scheduling, WhatAThrottledGpuTimedIsMeasuredAgain) {
  const auto worker = sandbox_.StartWorker();
  const std::string job = Submit("toy", SteadyJob(30, 2000));
  WaitUntil("some trials", [&] { return TrialsOf(job) >= 3; });
  sandbox_.Write("slow-0", "5");
  WaitUntil("the server to hear",
            [&] { return server_->err().find("is throttled") != std::string::npos; });
  sandbox_.Remove("slow-0");
  EXPECT_EQ(Finish(job)["tasks"][0]["outcomes"], Json({{"ok", 30}}));
  for (const Json& trial : sandbox_.Trials()) EXPECT_LT(trial["time_us"], 4000) << trial;
}

TEST_F(Scheduling, AGpuThatAnotherProgramUsesIsLeftAloneUnlessTaken) {
  fs::create_directory(sandbox_.path() / "pci");
  sandbox_.Set("TUNER_PCI_DEVICES", sandbox_.path() / "pci");
  const auto worker = sandbox_.StartWorker();
  const auto device = [&] {
    return sandbox_.Tunectl({"workers", "--json"}).Lines().at(0)["devices"][0];
  };
  const std::string busy =
      fmt::format("pci/{}/gpu_busy_percent", device()["physical_id"].get<std::string>());
  sandbox_.Write(busy, "97\n");
  const std::string job = Submit("toy", SteadyJob(3));
  WaitUntil("it to be left alone", [&] { return !device()["occupied"].is_null(); });
  EXPECT_EQ(TrialsOf(job), 0);
  {
    const auto taker = sandbox_.StartWorker({"--take-busy-gpus"});
    EXPECT_EQ(Finish(job)["trials"], 3);
  }
  sandbox_.Write(busy, "2\n");
  EXPECT_EQ(Finish(Submit("other", SteadyJob(2)))["trials"], 2);
}

TEST_F(Scheduling, ACandidateThatTakesItsWorkerDownIsTriedOnceMore) {
  ToyJob job = SteadyJob(8);
  job.body += "if (MODE == 5) hip_double_end(HIP_DOUBLE_MEMORY_FAULT + HIP_DOUBLE_SILENCE_ONLY);";
  const std::string id = Submit("toy", job, {"--timeout", "100"});
  // The test plays the host that goes down under it.
  for (int life = 0; life < 2; ++life) {
    const auto worker = sandbox_.StartWorker({"--compilers", "1"});
    int trials = -1;
    for (int still = 0; still < 30 || trials < 1; usleep(100'000)) {
      still = std::exchange(trials, TrialsOf(id)) == trials ? still + 1 : 0;
    }
  }
  const auto survivor = sandbox_.StartWorker();
  EXPECT_EQ(Finish(id)["tasks"][0]["outcomes"], Json({{"ok", 7}, {"crash", 1}}));
  EXPECT_EQ(Summary(ByMode(sandbox_.Trials())[5]), "crash: each worker that ran it went down");
}

TEST_F(Scheduling, ACandidateThatBreaksItsGpuBreaksNoMoreThanTwo) {
  sandbox_.Set("HIP_DOUBLE_GPUS", "4");
  const auto worker = sandbox_.StartWorker();
  ToyJob job = SteadyJob(12);
  job.body += "if (MODE == 5) hip_double_end(HIP_DOUBLE_GPU_HANG + HIP_DOUBLE_BREAK_GPU);";
  EXPECT_EQ(Finish(Submit("toy", job))["tasks"][0]["outcomes"], Json({{"ok", 11}, {"crash", 1}}));
  EXPECT_THAT(Summary(ByMode(sandbox_.Trials())[5]), HasSubstr("GPU Hang"));
  const Json devices = sandbox_.Tunectl({"workers", "--json"}).Object()["devices"];
  EXPECT_EQ(
      std::ranges::count_if(devices, [](const Json& device) { return device["broken"].is_null(); }),
      2);
}

}  // namespace
}  // namespace tuner::test
