// Never dies: whatever a candidate, a compiler or a device does costs one trial at most.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

// A MODE is an ending of the HIP double.
ToyJob EndingsJob(const std::vector<int>& endings) {
  return {.body = "y[i] = 2 * x[i]; if (i == 3) hip_double_end(MODE);",
          .modes = fmt::format("[0, {}]", fmt::join(endings, ", ")),
          .n = 64};
}

struct Expected {
  std::string outcome;
  std::string words;
};

void ExpectEndings(const std::string& rocm, const std::map<int, Expected>& endings) {
  Sandbox sandbox;
  sandbox.Set("HIP_DOUBLE_ROCM", rocm);
  std::vector<int> modes;
  modes.reserve(endings.size());
  for (const auto& [mode, expected] : endings) modes.push_back(mode);
  const Result result = sandbox.Tune(EndingsJob(modes).WriteTo(sandbox), {"--timeout", "2"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.Object()["tasks"][0]["trials"], endings.size() + 1);
  auto trials = ByMode(sandbox.Trials());
  for (const auto& [mode, expected] : endings) {
    EXPECT_THAT(Summary(trials[mode]),
                AllOf(StartsWith(expected.outcome), HasSubstr(expected.words)))
        << "ending " << mode;
  }
}

TEST(Faults, EveryLineOfRocm6) {
  std::map<int, Expected> endings = {
      {1, {"memory_fault", "Page not present or supervisor privilege"}},
      {2, {"memory_fault", "Write access to a read-only page"}},
      {3, {"memory_fault", "may not be exact address"}},
      {6, {"queue_abort", "MEMORY_APERTURE_VIOLATION"}},
      {11, {"queue_abort", "Available Free mem"}},
      {30, {"crash", "GPU Hang"}},
      {31, {"crash", "ECC"}},
      {32, {"crash", "DRAM ECC failure"}},
      {33, {"crash", "SRAM ECC failure"}},
      {34, {"crash", "Generic hang recovery"}},
      {501, {"crash", "signal 6"}}};
  for (const int code : {7, 10, 12, 13, 14, 15, 16, 17, 18, 19, 20}) {
    endings[code] = {"queue_abort", "HSA_STATUS_ERROR"};
  }
  ExpectEndings("6", endings);
}

TEST(Faults, TheLinesOfOlderReleases) {
  ExpectEndings("5", {{6, {"queue_abort", "callbackQueue aborting with error"}},
                      {21, {"queue_abort", "Device::callbackQueue aborting with status"}},
                      {22, {"queue_abort", "VirtualGPU::callbackQueue"}},
                      {40, {"compile_error", "hipErrorNoBinaryForGpu"}}});
}

TEST(Faults, Rocm7WithASignalAnErrorCodeOrSilence) {
  ExpectEndings("7", {{1, {"memory_fault", "Memory access fault"}},
                      {4, {"memory_fault", "Memory Fault Error"}},
                      {5, {"crash", "GPU Memory Error"}},
                      {35, {"crash", "HW Exception Error"}},
                      {104, {"memory_fault", "Memory Fault Error"}},
                      {110, {"queue_abort", "0x1016"}},
                      {111, {"queue_abort", "0x1008"}},
                      {201, {"memory_fault", "hipErrorIllegalAddress"}},
                      {310, {"queue_abort", "0x1016"}},
                      {401, {"timeout", "still running after 2 s"}}});
}

class Faulty : public testing::TestWithParam<Runtime> {};
INSTANTIATE_TEST_SUITE_P(, Faulty, testing::Values(Runtime::kHipDouble, Runtime::kPocl),
                         [](const auto& info) { return info.index == 0 ? "Hip" : "Pocl"; });

TEST_P(Faulty, EachOfSixtyCandidatesGetsTheRightOutcome) {
  const Sandbox sandbox(GetParam());
  const Result result = sandbox.Tune(
      Example(GetParam() == Runtime::kPocl ? "faulty/faulty.cl.yaml" : "faulty/faulty.hip.yaml"),
      {"--timeout", "1"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.Object()["tasks"][0]["best"]["config"]["MODE"], 0);
  const std::vector<Json> trials = sandbox.Trials();
  EXPECT_EQ(trials.size(), 60);
  const Words outcomes = {"ok", "memory_fault", "timeout", "wrong_result", "wrong_result"};
  for (const Json& trial : trials)
    EXPECT_EQ(trial["outcome"], outcomes[trial["config"]["MODE"]]) << trial;
}

TEST_P(Faulty, DoctorFindsNoSurprise) {
  const Sandbox sandbox(GetParam());
  const Result result = sandbox.Start({"tunectl", "doctor"})->Wait();
  EXPECT_EQ(result.status, 0) << result;
  EXPECT_THAT(result.out, AllOf(HasSubstr("memory_fault"), HasSubstr("over_limit")));
}

TEST(Faults, ACompilerThatCrashesOrHangsCostsOneTrial) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  const auto worker = sandbox.StartWorker({"--compile-timeout", "6"});
  const ToyJob job{.modes = "range(5)", .preamble = R"(
#if MODE == 1
int hip_double_crash_compiler;
#elif MODE == 2
int hip_double_hang_compiler;
#elif MODE == 3
#error no such mode
#endif)"};
  EXPECT_EQ(sandbox.Tune(job.WriteTo(sandbox)).status, 0);
  auto modes = ByMode(sandbox.Trials());
  EXPECT_THAT(Summary(modes[1]),
              AllOf(StartsWith("compile_error: the compiler crashed"), HasSubstr("signal 6")));
  EXPECT_THAT(Summary(modes[2]), StartsWith("compile_error: the compiler hung"));
  EXPECT_THAT(Summary(modes[3]), AllOf(StartsWith("compile_error"), HasSubstr("toy.kernel:7")));
  EXPECT_EQ(Summary(modes[4]), "ok");
}

TEST(Faults, ABrokenGpuHandsItsTrialsToAnother) {
  Sandbox sandbox;
  sandbox.Set("HIP_DOUBLE_GPUS", "2");
  const auto server = sandbox.StartServer();
  const auto worker = sandbox.StartWorker();
  const std::string job =
      sandbox.Submit(SteadyJob(40).WriteTo(sandbox), {"--policy", "exhaustive"});
  WaitUntil("some trials", [&] { return sandbox.Trials().size() >= 4; });
  sandbox.Write("broken-0", "1");

  const Result result = sandbox.Tunectl({"watch", job, "--json"});
  EXPECT_EQ(result.Object()["tasks"][0]["outcomes"], Json({{"ok", 40}})) << result;
  EXPECT_THAT(worker->err(), HasSubstr("hip:0 is broken"));
  const Json devices = sandbox.Tunectl({"workers", "--json"}).Object()["devices"];
  EXPECT_THAT(devices[0]["broken"].get<std::string>(), HasSubstr("Memory access fault"));
  EXPECT_TRUE(devices[1]["broken"].is_null());
}

TEST(Faults, WhenTheOnlyGpuBreaksTheJobPausesAndBlamesNobody) {
  const Sandbox sandbox;
  const Result result = sandbox.Tune(EndingsJob({1030}).WriteTo(sandbox));
  EXPECT_NE(result.status, 0);
  EXPECT_THAT(result.err, AllOf(HasSubstr("hip:0 is broken"), HasSubstr("GPU Hang")));
  EXPECT_EQ(sandbox.Job()["state"], "paused");
  for (const Json& trial : sandbox.Trials()) EXPECT_EQ(Summary(trial), "ok");
}

TEST(Faults, NoFreeMemoryAndABusyNeighbourAreWaitedOut) {
  for (const auto& [file, words] :
       {std::pair("full-0", "no free memory"), std::pair("slow-0", "busy with another")}) {
    const Sandbox sandbox;
    const auto server = sandbox.StartServer();
    const auto worker = sandbox.StartWorker();
    const std::string job = sandbox.Submit(SteadyJob(30).WriteTo(sandbox),
                                           {"--policy", "exhaustive", "--timeout", "0.25"});
    WaitUntil("some trials", [&] { return sandbox.Trials().size() >= 2; });
    sandbox.Write(file, "300");
    // A runner that has all its buffers needs no more memory.
    if (file == std::string("full-0")) {
      for (const pid_t child : ChildrenOf(worker->pid())) kill(child, SIGKILL);
    }
    WaitUntil(words, [&, words = words] { return server->err().find(words) != std::string::npos; });
    sandbox.Remove(file);
    EXPECT_EQ(sandbox.Tunectl({"watch", job, "--json"}).Object()["tasks"][0]["outcomes"],
              Json({{"ok", 30}}));
  }
}

TEST(Faults, NoChildOutlivesItsWorker) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  const auto worker = sandbox.StartWorker();
  // The runner and a compiler are both stuck for ever.
  ToyJob job = EndingsJob({401, 7});
  job.preamble = "#if MODE == 7\nint hip_double_hang_compiler;\n#endif";
  sandbox.Submit(job.WriteTo(sandbox), {"--policy", "exhaustive", "--timeout", "20"});
  WaitUntil("the first trial", [&] { return !sandbox.Trials().empty(); });
  const std::vector<pid_t> children = ChildrenOf(worker->pid());
  ASSERT_GE(children.size(), 2);
  for (const std::string library : {"libamdhip64", "libOpenCL"}) {
    EXPECT_EQ(ReadFile(fmt::format("/proc/{}/maps", worker->pid())).find(library),
              std::string::npos);
  }

  worker->Signal(SIGKILL);
  WaitUntil("the children to die", [&] { return std::ranges::none_of(children, IsAlive); });
}

TEST(Limits, WhatCannotFitIsNeverLaunched) {
  Sandbox sandbox;
  sandbox.Set("HIP_DOUBLE_REGISTERS", "0");
  sandbox.Set("HIP_DOUBLE_MAX_THREADS", "256");
  sandbox.Set("HIP_DOUBLE_MAX_BLOCK_Y", "2");
  sandbox.Set("HIP_DOUBLE_MAX_THREADS_OF_wide", "128");
  sandbox.Write("wide.hip", R"(extern "C" __global__ void wide(float* y, const float* x) {
      __shared__ float tile[FLOATS];
      tile[0] = x[blockIdx.x];
      y[blockIdx.x] = tile[0];
  })");
  const Json task = sandbox
                        .Tune(sandbox.Write("wide.yaml", R"(
kernel: {file: wide.hip, name: wide}
parameters: {X: [32, 128, 512], Y: [1, 2, 4], FLOATS: [1, 16000], DYNAMIC: [0, 2048, 70000]}
constraints: ["FLOATS == 1 or X * Y == 32", "DYNAMIC != 2048 or FLOATS > 1"]
launch: {block: [X, Y], grid: 100, shared_bytes: DYNAMIC}
arguments: [{name: y, type: f32, size: 100, access: write}, {name: x, type: f32, size: 100}]
)"))
                        .Object()["tasks"][0];
  EXPECT_EQ(task["outcomes"], Json({{"ok", 4}, {"over_limit", 2}})) << task;
  EXPECT_THAT(task["notes"][0].get<std::string>(), HasSubstr("15 of 21 configurations exceed"));
  for (const Json& trial : sandbox.Trials()) {
    const Json& config = trial["config"];
    const bool fits =
        config["X"].get<int>() * config["Y"].get<int>() <= 128 && config["DYNAMIC"] == 0;
    EXPECT_EQ(trial["outcome"], fits ? "ok" : "over_limit") << trial;
  }
}

TEST(Limits, ConvolutionsTuneOnAnOpenClDeviceOf256Threads) {
  Sandbox sandbox(Runtime::kPocl);
  sandbox.Set("POCL_MAX_WORK_GROUP_SIZE", "256");
  const Result result = sandbox.Tune(Example("convs.txt"), {"--policy", "model", "--trials", "9"});
  ASSERT_EQ(result.status, 0) << result;
  const std::vector<Json> trials = sandbox.Trials();
  EXPECT_EQ(trials.size(), 9);
  for (const Json& trial : trials) EXPECT_EQ(Summary(trial), "ok");
}

}  // namespace
}  // namespace tuner::test
