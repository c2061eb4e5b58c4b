// Never wrong: each way in which a check can lie.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

auto IsWrong(const std::string& detail) {
  return AllOf(StartsWith("wrong_result"), HasSubstr(detail));
}

std::map<int, Json> TuneAll(const Sandbox& sandbox, const ToyJob& job) {
  const Result result = sandbox.Tune(job.WriteTo(sandbox));
  EXPECT_EQ(result.status, 0) << result;
  return ByMode(sandbox.Trials(result.Object()["job"]));
}

std::string FailureOf(const Sandbox& sandbox, const ToyJob& job) {
  const Result result = sandbox.Tune(job.WriteTo(sandbox));
  EXPECT_EQ(result.status, 1) << result;
  const Json task = result.Object()["tasks"][0];
  EXPECT_TRUE(task["best"].is_null());
  return task["message"];
}

class Checking : public testing::TestWithParam<Runtime> {};
INSTANTIATE_TEST_SUITE_P(, Checking, testing::Values(Runtime::kHipDouble, Runtime::kPocl),
                         [](const auto& info) { return info.index == 0 ? "Hip" : "Pocl"; });

TEST_P(Checking, FindsEachKindOfStrayAndWrongElement) {
  const Sandbox sandbox(GetParam());
  // The default is slow, so that those that only a playoff exposes get into one.
  auto modes = TuneAll(sandbox, {.body = R"(
      if (MODE != 1 || i != 777) y[i] = 2 * x[i];
      if (i != n - 1) return;
      for (volatile int wait = 0; MODE == 0 && wait < 1000000;) wait = wait + 1;
      if (MODE == 2) y[i] *= 1.002f;
      if (MODE == 3) y[n] = 2 * x[n];
      if (MODE == 4) y[-1] += 1;
      if (MODE == 5) x[i] = 0;
      if (MODE == 6) y[i] += 0 * x[n];
      if (MODE == 7) y[i] += x[n] > 1e30f;
      if (MODE == 8) y[i] += x[-1] < -1e30f;)",
                                 .modes = "range(9)"});
  EXPECT_EQ(Summary(modes[0]), "ok");
  // The candidate before it had left the right value there.
  EXPECT_THAT(Summary(modes[1]), IsWrong("y[777]"));
  EXPECT_THAT(Summary(modes[2]), IsWrong("1 of 1000 elements of y differ; y[999]"));
  EXPECT_THAT(Summary(modes[3]), IsWrong("past the end of y"));
  EXPECT_THAT(Summary(modes[4]), IsWrong("before the start of y"));
  EXPECT_THAT(Summary(modes[5]), IsWrong("changed the input x"));
  EXPECT_THAT(Summary(modes[6]), IsWrong("reads outside its inputs"));
  for (const int mode : {7, 8}) {
    EXPECT_THAT(Summary(modes[mode]), IsWrong("in the playoff: reads outside its inputs"));
    EXPECT_TRUE(modes[mode]["time_us"].is_null());
  }
}

TEST_P(Checking, AcceptsAReorderedSumAndRejectsALostTerm) {
  const Sandbox sandbox(GetParam());
  // Many sums, some of which cancel, and then a lone one.
  for (const auto& [sums, terms] : {std::pair(2000, 2048), std::pair(1, 100'000)}) {
    auto modes = TuneAll(
        sandbox, {.body = fmt::format(R"(
            float part[4] = {{0, 0, 0, 0}};
            for (int k = 0; k < {0}; ++k) {{
              const float term = x[i * {0} + (MODE == 1 ? {0} - 1 - k : k)];
              part[MODE == 2 ? k % 4 : 0] += term;
            }}
            y[i] = part[0] + part[1] + part[2] + part[3] - (MODE == 3 && i == n / 2 ? 0.25f : 0);)",
                                      terms),
                  .modes = "range(4)",
                  .n = sums,
                  .arguments = {"{name: y, type: f32, size: n, access: write}",
                                fmt::format("{{name: x, type: f32, size: n * {}}}", terms)}});
    EXPECT_EQ(Summary(modes[1]), "ok") << sums;
    EXPECT_EQ(Summary(modes[2]), "ok") << sums;
    EXPECT_THAT(Summary(modes[3]), IsWrong("1 of")) << sums;
  }
}

TEST_P(Checking, FillsAndComparesEveryType) {
  const Sandbox sandbox(GetParam());
  const std::vector<std::pair<std::string, std::string>> types = {
      {"f16", "u16"}, {"bf16", "u16"}, {"f32", "u32"}, {"f64", "u64"}, {"i8", "u8"},
      {"i16", "u16"}, {"i32", "u32"},  {"i64", "u64"}, {"u8", "u8"},   {"u16", "u16"},
      {"u32", "u32"}, {"u64", "u64"},  {"bool", "u8"}};
  ToyJob job{.body = "", .modes = "range(27)", .n = 333, .signature = "", .arguments = {}};
  for (size_t t = 0; t < types.size(); ++t) {
    const auto& [type, bits] = types[t];
    const bool is_real = type.find('f') != std::string::npos;
    job.signature +=
        fmt::format("{0}GLOBAL {1}* y{2}, GLOBAL const {1}* x{2}", t > 0 ? ", " : "", bits, t);
    job.arguments.push_back(
        fmt::format("{{name: y{}, type: {}, size: n, access: write}}", t, type));
    job.arguments.push_back(fmt::format("{{name: x{}, type: {}, size: n, range: [{}, {}]}}", t,
                                        type, is_real ? 1 : 0,
                                        is_real          ? 2
                                        : type == "bool" ? 1
                                                         : 100));
    // An even mode flips the last bit, which is only rounding in a real. An odd one flips a high
    // bit.
    job.body += fmt::format(
        "y{0}[i] = x{0}[i] ^ (i != n - 1 ? 0 : MODE == {1} ? ({3})1 << (8 * sizeof({3}) - 3) : "
        "MODE == {2});\n",
        t, 2 * t + 1, 2 * t + 2, bits);
  }
  if (GetParam() == Runtime::kPocl) job.modes = "[0, 1, 2, 4, 7, 8, 10, 16, 26]";
  for (const auto& [mode, trial] : TuneAll(sandbox, job)) {
    if (mode % 2 == 0 && mode <= 8) {
      EXPECT_EQ(Summary(trial), "ok") << mode;
    } else {
      EXPECT_THAT(Summary(trial), IsWrong(fmt::format("y{}[332]", (mode - 1) / 2))) << mode;
    }
  }
}

TEST_P(Checking, RestoresWhatAKernelUpdatesInPlace) {
  const Sandbox sandbox(GetParam());
  // Run on its own output, it would leave its range and say so.
  auto modes = TuneAll(sandbox, {.body = "y[i] = y[i] > 1 ? -5 : y[i] + x[i] + 3;",
                                 .arguments = {"{name: y, type: f32, size: n, access: read_write}",
                                               "{name: x, type: f32, size: n}"}});
  EXPECT_EQ(Summary(modes[0]), "ok");
  EXPECT_EQ(Summary(modes[1]), "ok");
}

TEST(Reference, ASmallUpdateInPlaceIsChecked) {
  const Sandbox sandbox;
  ToyJob job{.body =
                 "if (MODE == 1) y[i] = (y[i] * 3 - 3e-5f * x[i]) / 3; else if (MODE == 0 || i % "
                 "8) y[i] -= 1e-5f * x[i];",
             .modes = "range(3)",
             .arguments = {"{name: y, type: f32, size: n, access: read_write}",
                           "{name: x, type: f32, size: n}"}};
  auto modes = TuneAll(sandbox, job);
  EXPECT_EQ(Summary(modes[1]), "ok");
  EXPECT_THAT(Summary(modes[2]), StartsWith("wrong_result"));
  job.body = "";
  EXPECT_THAT(FailureOf(sandbox, job), HasSubstr("changes no buffer"));
}

TEST(Reference, AReductionThatLeavesSomeInputOutIsFoundOut) {
  const Sandbox sandbox;
  for (const std::string step :
       {"total += v * v", "total = v > total ? v : total", "total = v < total ? v : total"}) {
    // The first mode is only another order. The others skip the end, the start, and most.
    auto modes = TuneAll(sandbox, {.body = fmt::format(R"(double total = 0;
            for (int k = MODE == 3; k < (MODE == 4 ? 150000 : 300000 - (MODE == 2)); ++k) {{
              const float v = x[MODE == 1 ? 299999 - k : k];
              {};
            }}
            hip_double_spend(MODE > 1 ? 2000 : 5000);
            y[0] = total;)",
                                                       step),
                                   .modes = "range(5)",
                                   .n = 1,
                                   .arguments = {"{name: y, type: f32, size: 1, access: write}",
                                                 "{name: x, type: f32, size: 300000}"}});
    EXPECT_EQ(Summary(modes[1]), "ok") << step;
    for (const int mode : {2, 3, 4})
      EXPECT_THAT(Summary(modes[mode]), StartsWith("wrong_result")) << step << mode;
  }
}

TEST(Reference, EachElementIsHeldToItsOwnUsualSize) {
  const Sandbox sandbox;
  // Large and small fields alternate.
  auto modes = TuneAll(sandbox, {.body = "y[i] = i % 2 ? 1e6f * x[i] : MODE == 1 ? 0.5f : x[i];"});
  EXPECT_THAT(Summary(modes[1]), StartsWith("wrong_result"));

  // A prefix sum's neighbours all pass through zero together.
  modes = TuneAll(sandbox, {.body = R"(float whole = 0, part = 0;
          for (int k = 0; k < 500000; ++k) {
            part += x[k];
            y[k] = whole + part;
            if (k % (64 << 2 * MODE) == 0) whole += part, part = 0;
          })",
                            .modes = "range(3)",
                            .n = 1,
                            .arguments = {"{name: y, type: f32, size: 500000, access: write}",
                                          "{name: x, type: f32, size: 500000}"}});
  EXPECT_EQ(Summary(modes[1]), "ok");
  EXPECT_EQ(Summary(modes[2]), "ok");

  // A rectified sum is zero or tiny on many draws, which says nothing of its terms.
  for (const std::string slope : {"0", "0.01f"}) {
    modes = TuneAll(sandbox, {.body = "float s = 0; for (int k = 0; k < 64; ++k) s += x[i + (MODE "
                                      "? 63 - k : k) * 997]; y[i] = s > 0 ? s : s * " +
                                      slope + ";",
                              .n = 100'000,
                              .arguments = {"{name: y, type: f32, size: n, access: write}",
                                            "{name: x, type: f32, size: 2 * n}"}});
    EXPECT_EQ(Summary(modes[1]), "ok") << slope;
  }
}

TEST(Reference, LargeElementsExcuseNoSmallOne) {
  const Sandbox sandbox;
  auto modes =
      TuneAll(sandbox, {.body = "y[i] = i == 5 ? 1e30f : x[i] + (MODE == 1 && i == 6 ? 0.1f : 0);",
                        .n = 100'000,
                        .arguments = {"{name: y, type: f32, size: n, access: write}",
                                      "{name: x, type: f32, size: n, fill: i}"}});
  EXPECT_THAT(Summary(modes[1]), IsWrong("y[6] is 6.09999"));
}

TEST(Reference, OneThatAnythingWouldMatchFailsTheTaskUnlessDeclared) {
  const Sandbox sandbox;
  const std::map<std::string, std::string> flaws = {{"unwritten", "if (i > 2) y[i] = x[i];"},
                                                    {"constant", "y[i] = 0 * x[i];"},
                                                    {"non_finite", "y[i] = x[i] * 3e38f * 2;"}};
  for (const auto& [flaw, body] : flaws) {
    ToyJob job{.body = body + " if (MODE == 1 && i == 1) y[i] = 0.5f;"};
    EXPECT_THAT(FailureOf(sandbox, job), HasSubstr("`allow: [" + flaw + "]`"));
    job.arguments[0] = "{name: y, type: f32, size: n, access: write, allow: [" + flaw + "]}";
    auto modes = TuneAll(sandbox, job);
    EXPECT_EQ(Summary(modes[0]), "ok") << flaw;
    EXPECT_THAT(Summary(modes[1]), IsWrong("y[1]")) << flaw;
  }
}

TEST(Reference, OneThatIsBrokenFailsTheTaskWithTheCause) {
  const Sandbox sandbox;
  EXPECT_THAT(FailureOf(sandbox, {.body = ""}), HasSubstr("never writes y"));
  EXPECT_THAT(FailureOf(sandbox, {.body = "y[i] = 0;", .n = 1}), HasSubstr("whatever the inputs"));
  EXPECT_THAT(FailureOf(sandbox, {.body = "y[i] += x[i];"}), HasSubstr("read_write"));
  EXPECT_THAT(FailureOf(sandbox, {.body = "y[i] = x[i + 1];"}),
              HasSubstr("reads outside its inputs"));
  EXPECT_THAT(FailureOf(sandbox, {.body = "y[i + 1] = x[i];"}), HasSubstr("past the end of y"));
  EXPECT_THAT(FailureOf(sandbox, {.body = "*(volatile float*)64 = 1;"}),
              AllOf(HasSubstr("the default configuration, which is the reference, failed"),
                    HasSubstr("Memory access fault")));
  EXPECT_THAT(FailureOf(sandbox, {.body = "y[i] = nonsense;"}), HasSubstr("toy.kernel:5"));
  EXPECT_THAT(FailureOf(sandbox, {.signature = "GLOBAL float* y, GLOBAL float* x, int extra"}),
              HasSubstr("argument"));
}

TEST(Reference, ASeparateKernelExposesABugThatTheDefaultShares) {
  const Sandbox sandbox;
  const ToyJob job{
      .body = "y[i] = (MODE == 1 ? 2 : 3) * x[i];",
      .preamble = "KERNEL(64) plain(float* x, float* y) { y[BLOCK_X] = x[BLOCK_X] + x[BLOCK_X]; }",
      .keys = "reference: {name: plain, launch: {block: 1, grid: n}, arguments: [x, y]}"};
  const Json task = sandbox.Tune(job.WriteTo(sandbox)).Object()["tasks"][0];
  EXPECT_EQ(task["outcomes"], Json({{"ok", 1}, {"wrong_result", 1}}));
  EXPECT_EQ(task["best"]["config"]["MODE"], 1);
  EXPECT_TRUE(task["baseline"]["time_us"].is_null());
}

TEST(Reference, FilesLargerThanAMessageAndAToleranceOfTheJobsOwn) {
  const Sandbox sandbox;
  constexpr int kCount = 1'500'000;
  std::vector<float> x(kCount);
  std::vector<float> y(kCount);
  for (int i = 0; i < kCount; ++i) y[i] = 2 * (x[i] = static_cast<float>(i % 1000));
  for (const auto& [name, values] : {std::pair("x.npy", &x), std::pair("y.npy", &y)}) {
    sandbox.Write(name, Npy("<f4", kCount,
                            {reinterpret_cast<const char*>(values->data()), size_t{kCount} * 4}));
  }
  auto modes = TuneAll(
      sandbox,
      {.body = "y[i] = 2 * x[i] + (i == n - 1 ? 0.4f * MODE : 0);",
       .modes = "range(3)",
       .n = kCount,
       .arguments = {
           "{name: y, type: f32, access: write, expected: y.npy, tolerance: {absolute: 0.5}}",
           "{name: x, type: f32, file: x.npy}"}});
  EXPECT_EQ(Summary(modes[1]), "ok");
  EXPECT_THAT(Summary(modes[2]), IsWrong("y[1499999]"));
}

TEST(Finalists, MeetFreshInputsWhileIndicesStayInRange) {
  const Sandbox sandbox;
  // Mode 1 learns its answer once. Mode 2 goes wrong only on later launches, as a race would, and
  // mode 3 works only on its first.
  auto modes =
      TuneAll(sandbox, {.body = R"(if (i == 0) ++launches;
                 if (launches == 1) learned[i] = x[at[i]] + ramp[i];
                 if (MODE == 3 && launches > 1) return;
                 y[i] = MODE == 1 ? learned[i] : x[at[i]] + ramp[i];
                 if (MODE == 2 && launches > 2) y[i] = 0;
                 if (at[i] < 0 || at[i] > n - 1 || ramp[i] != i) __builtin_trap();)",
                        .modes = "range(4)",
                        .signature = "float* y, float* x, int* at, float* ramp",
                        .arguments = {"{name: y, type: f32, size: n, access: write}",
                                      "{name: x, type: f32, size: n}",
                                      "{name: at, type: i32, size: n, range: [0, n - 1]}",
                                      "{name: ramp, type: f32, size: n, fill: i}"},
                        .preamble = "__device__ int launches; __device__ float learned[1000];"});
  EXPECT_EQ(Summary(modes[0]), "ok");
  EXPECT_THAT(Summary(modes[1]), IsWrong("in the playoff"));
  EXPECT_THAT(Summary(modes[2]), StartsWith("wrong_result"));
  EXPECT_THAT(Summary(modes[3]), IsWrong("not when run again"));
  EXPECT_EQ(sandbox.Tunectl({"best", "--json"}).Object()["best"]["config"]["MODE"], 0);
}

}  // namespace
}  // namespace tuner::test
