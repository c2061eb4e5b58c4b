// What only a real GPU shows. TUNER_TEST_GPU names one, such as cuda:0. The tests print their
// figures.

#include <fmt/core.h>

#include <cstdlib>

#include "server/operators/library_program.h"
#include "tests/worker/lease_fixture.h"

namespace tuner {
namespace {

class Gpu : public LeaseTest {
 protected:
  void SetUp() override {
    const char* gpu = std::getenv("TUNER_TEST_GPU");
    if (gpu == nullptr) GTEST_SKIP() << "TUNER_TEST_GPU is not set";
    Start(gpu);
  }
};

TEST_F(Gpu, ColdWeightsComeFromMemoryWhateverTheirSize) {
  for (const uint64_t kib : {128, 1024, 8192}) {
    // Each thread makes 16 loads, one after another, so its time is their latency.
    const uint64_t count = kib * 256;
    const uint64_t threads = count / 16 / 32;
    v1::Program program;
    Call(program, program.add_steps(), Module(R"(KERNEL(64) k(float* y, const float* w) {
           const u32 i = BLOCK_X * 64 + THREAD;
           float sum = 0;
           for (u32 j = 0; j < 16; ++j) sum += w[(i * 16 + j) * 32 + (sum > 99)];
           y[i] = sum;
         })"),
         {"y", "w"}, threads / 64);
    v1::Problem problem;
    *problem.add_buffers() = Buffer("w", v1::Buffer::ROLE_INPUT, count);
    *problem.add_buffers() = Buffer("y", v1::Buffer::ROLE_OUTPUT, threads);
    *problem.mutable_reference() = program;
    const double warm = Time(Trial(problem, program));
    problem.set_timing(v1::TIMING_COLD);
    const v1::LeaseResult cold = Trial(problem, program);
    fmt::print("{} KiB: {:.2f} us warm, {:.2f} us cold, in a trial of {:.1f} ms\n", kib, warm,
               Time(cold), 1e3 * cold.device_seconds());
    EXPECT_GT(Time(cold), 1.3 * warm);
  }
}

TEST_F(Gpu, AModelsTrialsAreQuickAndItsOverlappingStepsAreRight) {
  constexpr int kLayers = 200;
  const v1::Problem problem = ModelProblem(kLayers, 640 << 10);
  const v1::Program overlapping = ModelProgram(kLayers, 60);
  v1::Program plain = overlapping;
  for (v1::Step& step : *plain.mutable_steps()) step.mutable_launch()->set_overlaps(false);
  const v1::LeaseResult first = Trial(problem, overlapping);
  const v1::LeaseResult next = Trial(problem, ModelProgram(kLayers, 60, "weight *= weight;"));
  const v1::LeaseResult playoff = Playoff(problem, {plain, overlapping}, false);
  const v1::LeaseResult brief = Playoff(problem, std::vector(7, overlapping), true);
  fmt::print(
      "{:.1f} us plain, {:.1f} us overlapping; leases of {:.0f}, {:.0f}, {:.0f} and {:.0f} ms\n",
      Time(playoff, 0), Time(playoff, 1), 1e3 * first.device_seconds(), 1e3 * next.device_seconds(),
      1e3 * playoff.device_seconds(), 1e3 * brief.device_seconds());
  EXPECT_NEAR(Time(next), Time(brief), 0.1 * Time(brief));
  EXPECT_LT(Time(playoff, 1), 1.02 * Time(playoff, 0));
  EXPECT_LT(next.device_seconds(), 0.1);
}

TEST_F(Gpu, BriefPlayoffsOfALibrarysSolutionsAreQuickAndAgreeWithTrials) {
  const std::string library =
      device().profile().backend() == v1::BACKEND_HIP ? "hipblaslt" : "cublaslt";
  for (const auto& [n, k] : {std::pair(768, 768), {4096, 4096}, {4096, 14336}, {28672, 4096}}) {
    for (const int m : {1, 40, 300, 1250}) {
      const v1::Work work = HalfGemm(m, n, k);
      v1::Lease lease;
      lease.mutable_trial();
      lease.set_list_solutions(true);
      *lease.mutable_problem() = ProblemOf(work);
      lease.mutable_problem()->set_timing(v1::TIMING_COLD);
      *lease.add_programs() = LibraryProgram(work, library, "").value();
      const v1::LeaseResult trial = Perform(lease);
      std::vector<v1::Program> programs = {lease.programs(0)};
      for (const std::string& solution : trial.passed().solutions()) {
        if (programs.size() < 6)
          programs.push_back(LibraryProgram(work, library, solution).value());
      }
      // A problem that the runner has not seen.
      lease.mutable_problem()->set_seed(1);
      const v1::LeaseResult brief = Playoff(lease.problem(), programs, true);
      const v1::LeaseResult again = Playoff(lease.problem(), programs, true);
      fmt::print(
          "{}x{}x{}: {:.2f} us in a trial of {:.1f} ms, {:.2f} us among {} in {:.1f} ms ({:.1f} ms "
          "again)\n",
          m, n, k, Time(trial), 1e3 * trial.device_seconds(), Time(brief), programs.size(),
          1e3 * brief.device_seconds(), 1e3 * again.device_seconds());
      EXPECT_NEAR(Time(brief), Time(trial), 0.15 * Time(trial));
    }
  }
}

}  // namespace
}  // namespace tuner
