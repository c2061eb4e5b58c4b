// Kinds of step, lease and timing, on the HIP double, whose kernels state their own time.

#include <fmt/core.h>

#include "common/data/elements.h"
#include "common/device/profiles.h"
#include "server/operators/library_program.h"
#include "tests/worker/lease_fixture.h"

namespace tuner {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Role = v1::Buffer;

class Leases : public LeaseTest {
 protected:
  // y = x w, and then `more` in one thread.
  v1::Module Product(const std::string& more = "") {
    return Module(R"(KERNEL(64) k(float* y, const float* x, float* w) {
                       y[THREAD] = x[THREAD] * w[THREAD];
                       if (THREAD == 0) { )" +
                  more + " } }");
  }

  v1::Program Plain(const std::string& more = "") {
    v1::Program program;
    Call(program, program.add_steps(), Product(more), {"y", "x", "w"});
    return program;
  }

  v1::Problem Problem(uint64_t weights = 64) {
    v1::Problem problem;
    *problem.add_buffers() = Buffer("x", Role::ROLE_INPUT);
    *problem.add_buffers() = Buffer("w", Role::ROLE_INPUT, weights);
    *problem.add_buffers() = Buffer("y", Role::ROLE_OUTPUT);
    problem.mutable_buffers(2)->mutable_tolerance()->set_relative(1e-6);
    *problem.mutable_reference() = Plain();
    return problem;
  }

  // It has a cache that holds the last x and the last w. A miss costs 40 us for x and 80 for w.
  v1::Program Caching(bool packs) {
    v1::Program program;
    if (packs) {
      *program.add_buffers() = Buffer("packed", Role::ROLE_WORKSPACE);
      Call(program, program.add_setup(),
           Module("KERNEL(64) k(float* to, float* w) { to[THREAD] = w[THREAD]; }"),
           {"packed", "w"});
    }
    Call(program, program.add_steps(), Product(R"(static const float *last_x, *last_w;
        hip_double_spend(10 + (x == last_x ? 0 : 40) + (w == last_w ? 0 : 80));
        last_x = x; last_w = w;)"),
         {"y", "x", packs ? "packed" : "w"});
    return program;
  }
};

TEST_F(Leases, ColdRunsNeverMeetTheirWeightsTwiceAndKeepTheRestWarm) {
  StartOnDouble();
  // Too small to displace the cache in a batch, and large enough.
  for (const uint64_t weights : {64, 5 << 20}) {
    v1::Problem problem = Problem(weights);
    problem.mutable_buffers(1)->set_weights(true);
    EXPECT_LT(Time(Trial(problem, Caching(false))), 40);
    problem.set_timing(v1::TIMING_COLD);
    EXPECT_NEAR(Time(Trial(problem, Caching(false))), 105, 20) << weights;
  }
}

TEST_F(Leases, WeightsThatExceedTheCacheAreNotCopied) {
  StartOnDouble();
  v1::Problem problem = Problem(9 << 20);
  problem.set_timing(v1::TIMING_COLD);
  EXPECT_LT(Time(Trial(problem, Caching(false))), 40);
}

TEST_F(Leases, PackingDoesNotKeepAnInputWarm) {
  StartOnDouble();
  v1::Problem problem = Problem();
  problem.set_timing(v1::TIMING_COLD);
  const v1::LeaseResult result = Playoff(problem, {Caching(false), Caching(true)}, true);
  EXPECT_GE(Time(result, 0), 129);
  EXPECT_GE(Time(result, 1), 129);
}

TEST_F(Leases, AWriteToACopyIsBlamedOnItsWriter) {
  StartOnDouble();
  v1::Problem problem = Problem();
  problem.set_timing(v1::TIMING_COLD);
  const v1::LeaseResult result = Trial(
      problem, Plain("static float* first = w; hip_double_spend(50); if (w != first) w[0] = 7;"));
  EXPECT_EQ(result.failed().entry(), 0);
  EXPECT_THAT(result.failed().detail(), HasSubstr("wrote over the input w"));
}

TEST_F(Leases, StepsWithWeightsAreTimedApart) {
  StartOnDouble();
  v1::Program program = Plain("hip_double_spend(1000);");
  Call(program, program.add_steps(), Product("hip_double_spend(3000);"), {"y", "x", "w"});
  program.mutable_steps(0)->set_weight(10);
  program.mutable_steps(1)->set_weight(0.5);
  EXPECT_NEAR(Time(Trial(Problem(), program)), 11500, 600);
}

TEST_F(Leases, ABriefPlayoffDropsALoserButNotTheFirstAndChecksAll) {
  StartOnDouble();
  const v1::Program slow = Plain("hip_double_spend(2000);");
  const v1::Program fast = Plain("hip_double_spend(500);");
  const v1::LeaseResult result = Playoff(Problem(), {slow, fast, slow}, true);
  EXPECT_NEAR(Time(result, 1), 500, 80);
  EXPECT_GE(result.passed().entries(0).samples_us_size(), 3);
  EXPECT_EQ(result.passed().entries(1).samples_us_size(),
            result.passed().entries(0).samples_us_size());
  EXPECT_EQ(result.passed().entries(2).samples_us_size(), 1);

  const v1::LeaseResult wrong =
      Playoff(Problem(), {fast, slow, Plain("hip_double_spend(9000); y[0] = 5;")}, true);
  EXPECT_EQ(wrong.failed().entry(), 2);
  EXPECT_EQ(wrong.failed().outcome(), v1::OUTCOME_WRONG_RESULT);
}

TEST_F(Leases, ReusedMemoryNeverHoldsTheAnswer) {
  StartOnDouble();
  const auto copying = [&](bool computes) {
    v1::Program program;
    *program.add_buffers() = Buffer("t", Role::ROLE_WORKSPACE);
    if (computes) Call(program, program.add_steps(), Product(), {"t", "x", "w"});
    Call(program, program.add_steps(),
         Module("KERNEL(64) k(float* y, float* t) { y[THREAD] = t[THREAD]; }"), {"y", "t"});
    return program;
  };
  EXPECT_GT(Time(Trial(Problem(), copying(true))), 0);
  EXPECT_EQ(Trial(Problem(), copying(false)).failed().outcome(), v1::OUTCOME_WRONG_RESULT);
}

TEST_F(Leases, AKernelTakesAStructAndAConstant) {
  StartOnDouble();
  v1::Program program;
  const v1::Module module = Module(R"(
      struct Io { int shift; float* y; const float* x; };
      __constant__ float table[64];
      __global__ void k(Io io) { io.y[threadIdx.x] = io.x[threadIdx.x] * table[threadIdx.x + io.shift - 3]; })",
                                   v1::LANGUAGE_HIP);
  auto& io = *Call(program, program.add_steps(), module, {}).add_arguments()->mutable_structure();
  io.set_value(BytesOf(3) + std::string(20, '\0'));
  for (const auto& [offset, buffer] : {std::pair(8, "y"), std::pair(16, "x")}) {
    auto& pointer = *io.add_pointers();
    pointer.set_offset(offset);
    pointer.set_buffer(buffer);
  }
  v1::SetSymbol& symbol = *program.add_setup()->mutable_symbol();
  symbol.set_symbol("table");
  symbol.set_buffer("w");
  EXPECT_GT(Time(Trial(Problem(), program)), 0);
  EXPECT_THAT(Trial(Problem(65), program).failed().detail(), HasSubstr("table holds 256 bytes"));
  symbol.set_symbol("tabel");
  EXPECT_THAT(Trial(Problem(), program).failed().detail(), HasSubstr("variable tabel"));
}

TEST_F(Leases, TheRunnerDrawsAndComparesFp8AsTheHostDoes) {
  StartOnDouble();
  for (const v1::DataType type : {v1::DATA_TYPE_F8_E4M3, v1::DATA_TYPE_F8_E5M2,
                                  v1::DATA_TYPE_F8_E4M3_FNUZ, v1::DATA_TYPE_F8_E5M2_FNUZ}) {
    v1::Problem problem;
    v1::Buffer& x = *problem.add_buffers() = Buffer("x", Role::ROLE_INPUT);
    x.set_type(type);
    x.mutable_fill()->mutable_random()->set_low(4);
    x.mutable_fill()->mutable_random()->set_high(4.2);
    v1::Buffer& y = *problem.add_buffers() = Buffer("y", Role::ROLE_OUTPUT);
    y.set_type(type);
    y.mutable_allow()->set_constant(true);
    y.set_expected(Blob(std::string(64, EncodeElement(type, 4.0)[0])));
    // Each of `steps` is a unit in the last place.
    const auto copying = [&](int steps) {
      v1::Program program;
      Call(program, program.add_steps(),
           Module(
               fmt::format("KERNEL(64) k(u8* y, u8* x) {{ y[THREAD] = x[THREAD] + {}; }}", steps)),
           {"y", "x"});
      return program;
    };
    EXPECT_GT(Time(Trial(problem, copying(1))), 0);
    EXPECT_THAT(Trial(problem, copying(2)).failed().detail(), HasSubstr("64 of 64 elements"));
  }
}

TEST_F(Leases, AModelKeepsItsModulesLoadedAndEachTrialIsChecked) {
  StartOnDouble();
  const v1::Problem problem = ModelProblem(12, 64);
  // Slow the first time that it runs after being loaded, so slow that it is taken for a hang.
  const v1::Program model = ModelProgram(
      12, 5, "static int runs; if (THREAD == 0 && ++runs == 1) hip_double_spend(6e5);");
  v1::Lease lease;
  lease.mutable_trial();
  *lease.mutable_problem() = problem;
  *lease.add_programs() = model;
  EXPECT_GT(Time(Perform(lease)), 0);
  EXPECT_EQ(Trial(problem, ModelProgram(12, 5, "weight = 2;")).failed().outcome(),
            v1::OUTCOME_WRONG_RESULT);
  lease.set_timeout_seconds(0.4);
  EXPECT_GT(Time(Perform(lease)), 0);
}

TEST_F(Leases, ALibraryListsItsSolutionsAndOneThatItLacksIsNoFault) {
  StartOnDouble({{"HIP_DOUBLE_SOLUTIONS", "1,2,5,8"}});
  const v1::Work work = HalfGemm(5, 40, 24);
  const auto call = [&](const std::string& solution) {
    return LibraryProgram(work, "hipblaslt", solution).value();
  };
  v1::Lease lease;
  lease.mutable_trial();
  lease.set_list_solutions(true);
  *lease.mutable_problem() = ProblemOf(work);
  *lease.add_programs() = call("");
  const v1::LeaseResult listed = Perform(lease);
  EXPECT_NEAR(Time(listed), 200, 20);
  EXPECT_EQ(listed.passed().entries(0).solution(), "1001");
  EXPECT_THAT(listed.passed().solutions(), Contains("1002"));
  EXPECT_THAT(Trial(lease.problem(), call("1008")).passed().entries(0).unsupported(),
              Not(IsEmpty()));

  lease.mutable_problem()->set_timing(v1::TIMING_COLD);
  const v1::LeaseResult result =
      Playoff(lease.problem(), {call("1008"), call(""), call("1002")}, true);
  EXPECT_NEAR(Time(result, 2), 80, 10);
  EXPECT_THAT(result.passed().entries(0).samples_us(), IsEmpty());
  EXPECT_THAT(result.passed().entries(0).unsupported(), Not(IsEmpty()));
  EXPECT_EQ(Playoff(lease.problem(), {call(""), call("1005")}, true).failed().entry(), 1);
}

TEST_F(Leases, ACompileReturnsItsBinaryForWavesOf64) {
  StartOnDouble();
  v1::Lease lease;
  *lease.mutable_compile()->mutable_target() = BuiltInProfile("gfx1100-wave64");
  *lease.add_programs() = Plain("static_assert(warpSize == 64 && TUNER_WAVE == 64);");
  EXPECT_THAT(Perform(lease).passed().binaries(), IsEmpty());
  lease.mutable_compile()->set_binaries(true);
  const v1::LeaseResult result = Perform(lease);
  ASSERT_EQ(result.passed().binaries_size(), 1) << result.ShortDebugString();
  EXPECT_EQ(result.passed().binaries(0).kernels(0).wave_size(), 64);
  EXPECT_THAT(result.passed().binaries(0).flags(), Contains("-mwavefrontsize64"));
}

TEST_F(Leases, HipsComplaintOfAnotherGpusCodeIsNotFatal) {
  StartOnDouble();
  v1::Program program;
  Call(program, program.add_steps(), Module(R"(extern "C" int dprintf(int, const char*, ...);
      KERNEL(64) k(float* y, float* x, float* w) {
        y[THREAD] = x[THREAD] * w[THREAD];
        if (THREAD == 0) dprintf(2, "Unable to find code object for all current devices!\n");
      })"),
       {"y", "x", "w"});
  EXPECT_GT(Time(Trial(Problem(), program)), 0);
}

TEST_F(Leases, AWorkerRefusesACommandUnlessItsOperatorAllowedThem) {
  StartOnDouble();
  v1::Program program;
  program.mutable_command()->add_run("true");
  EXPECT_THAT(Trial({}, program).declined().reason(), HasSubstr("--allow-commands"));
}

TEST_F(Leases, OfflineCompilersWorkInsideTheSandbox) {
  StartOnDouble();
  v1::Program program;
  v1::Module module = Module(R"(#include <vector>
      __global__ void k(float* y) { y[0] = 1; }
      int main() { return std::vector<int>().size(); })",
                             v1::LANGUAGE_HIP);
  module.mutable_source()->set_offline(true);
  Call(program, program.add_steps(), module, {"y"});
  for (const char* target : {"gfx906", "sm_90"}) {
    v1::Lease lease;
    *lease.mutable_compile()->mutable_target() = BuiltInProfile(target);
    *lease.add_programs() = program;
    const v1::LeaseResult result = Perform(lease);
    if (result.failed().detail().starts_with("this worker has no")) continue;
    EXPECT_GT(result.resources().registers(), 0) << result.ShortDebugString();
  }
}

}  // namespace
}  // namespace tuner
