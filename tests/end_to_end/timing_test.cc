// Never slower: each way in which a timing can lie. Kernels on the HIP double state their own time.

#include <gmock/gmock.h>

#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

// `us` is an expression for the time of a launch. It may count `launches` since the kernel was
// loaded.
ToyJob Timed(const std::string& us, const std::string& modes) {
  return {.body = "y[i] = 2 * x[i]; if (i == 0) { ++launches; hip_double_spend(" + us + "); }",
          .modes = modes,
          .n = 64,
          .preamble = "__device__ int launches;"};
}

Json TuneTask(const Sandbox& sandbox, const ToyJob& job, const Words& options = {}) {
  const Result result = sandbox.Tune(job.WriteTo(sandbox), options);
  EXPECT_EQ(result.status, 0) << result;
  return result.Object()["tasks"][0];
}

TEST(Timing, TheFastestWinsThoughItsFirstLaunchIsSlow) {
  const Sandbox sandbox;
  const Json task = TuneTask(
      sandbox, Timed("MODE == 5 ? (launches == 1 ? 90000 : 1000) : 4000 + 500 * MODE", "range(7)"));
  EXPECT_EQ(task["best"]["config"], Json({{"MODE", 5}}));
  EXPECT_NEAR(task["best"]["time_us"].get<double>(), 1000, 100);
  EXPECT_EQ(task["baseline"]["name"], "default");
  EXPECT_NEAR(task["baseline"]["time_us"].get<double>(), 4000, 100);
  EXPECT_EQ(task["timing"], "warm");
}

TEST(Timing, TheDefaultStaysAgainstAGainWithinTheNoise) {
  const Sandbox sandbox;
  const Json task = TuneTask(sandbox, Timed("8000 - 10 * MODE", "range(4)"));
  EXPECT_EQ(task["best"]["config"], Json({{"MODE", 0}}));
  EXPECT_EQ(task["best"]["time_us"], task["baseline"]["time_us"]);
}

TEST(Timing, AClearLoserIsCutShort) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  const auto worker = sandbox.StartWorker({"--compilers", "1"});
  // The last mode is proposed after the default has a time, and traps if it is launched a third
  // time.
  ToyJob job = Timed("MODE == 9 ? 50000 : 1000", "range(10)");
  job.body += "if (MODE == 9 && launches > 2) __builtin_trap();";
  EXPECT_EQ(TuneTask(sandbox, job)["outcomes"], Json({{"ok", 10}}));
}

TEST(Timing, AnInPlaceKernelIsNeverTimedOnItsOwnOutput) {
  const Sandbox sandbox;
  const Json task = TuneTask(
      sandbox, {.body = "if (i == 0) hip_double_spend(y[0] > 5 ? 1 : 3000); y[i] = 10 + x[i];",
                .n = 64,
                .arguments = {"{name: y, type: f32, size: n, access: read_write}",
                              "{name: x, type: f32, size: n}"}});
  EXPECT_NEAR(task["best"]["time_us"].get<double>(), 3000, 200);
}

TEST(Timing, ColdResultsSaySoAndAreKeptApartFromWarmOnes) {
  const Sandbox sandbox;
  const ToyJob job = Timed("2000", "[0]");
  EXPECT_EQ(TuneTask(sandbox, job)["timing"], "warm");
  const Json cold = TuneTask(sandbox, job, {"--cold"});
  EXPECT_EQ(cold["timing"], "cold");
  EXPECT_EQ(cold["reused_trials"], 0);
  // The flush, which takes far longer, is not in it.
  EXPECT_NEAR(cold["best"]["time_us"].get<double>(), 2000, 300);
  EXPECT_EQ(sandbox.Tunectl({"best", "--json"}).Lines().size(), 2);
}

TEST(Timing, ASlowReferenceIsNoHang) {
  const Sandbox sandbox;
  ToyJob job = Timed("MODE == 2 ? 3000000 : 100", "range(3)");
  job.preamble += R"(KERNEL(64) slow(float* y, float* x, int n) {
    y[THREAD] = 2 * x[THREAD];
    if (THREAD == 0) hip_double_spend(700000);
  })";
  job.keys = "reference: {name: slow}";
  EXPECT_EQ(TuneTask(sandbox, job, {"--timeout", "0.5"})["outcomes"],
            Json({{"ok", 2}, {"timeout", 1}}));
}

TEST(Timing, TheDeadlineScalesFromTheBaseline) {
  const Sandbox sandbox;
  EXPECT_EQ(TuneTask(sandbox, Timed("MODE == 1 ? 60000000 : 100", "range(2)"))["outcomes"],
            Json({{"ok", 1}, {"timeout", 1}}));
  EXPECT_THAT(Summary(ByMode(sandbox.Trials())[1]), testing::HasSubstr("still running after 2"));
}

TEST(Timing, TwoWorkersNeverShareAGpu) {
  const Sandbox sandbox;
  const auto server = sandbox.StartServer();
  const auto first = sandbox.StartWorker({"--name", "first"});
  const auto second = sandbox.StartWorker({"--name", "second"});
  // The double's kernels are host code, so they can claim a file while they run.
  ToyJob job = SteadyJob(24);
  job.preamble = R"(extern "C" int mkdir(const char*, unsigned); extern "C" int rmdir(const char*);
                    extern "C" int usleep(unsigned);)";
  const std::string claim = '"' + (sandbox.shared_with_children() / "claim").string() + '"';
  job.body += "if (i == 0) { if (mkdir(" + claim +
              ", 0700)) __builtin_trap(); usleep(1000); rmdir(" + claim + "); }";
  EXPECT_EQ(TuneTask(sandbox, job)["outcomes"], Json({{"ok", 24}}));
  std::set<std::string> places;
  for (const Json& trial : sandbox.Trials()) places.insert(trial["ran_on"]);
  EXPECT_THAT(places, testing::ElementsAre("first/hip:0", "second/hip:0"));
}

}  // namespace
}  // namespace tuner::test
