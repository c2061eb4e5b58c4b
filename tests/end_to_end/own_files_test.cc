// Kernels and jobs as people already have them: structs, templates, lists of sizes, T1 and `init`.

#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>

#include "tests/support/sandbox.h"
#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

using testing::HasSubstr;

// MODE 2 forgets the offset, so it passes only if the struct's members are misplaced too.
constexpr const char* kStructKernel = R"(
struct Scale { char unused; double factor; };
struct Work { short offset; float* y; Scale scale; const float* x; int n; };
template <typename Sum, int MODE>
__global__ void scale(Work work) {
  const int i = blockIdx.x * 64 + threadIdx.x;
  if (i < work.n) work.y[i] = Sum(work.scale.factor) * work.x[i] + (MODE == 2 ? 0 : work.offset);
}
extern "C" __global__ void plain(float* y, const float* x, int n) {
  const int i = blockIdx.x * 64 + threadIdx.x;
  if (i < n) y[i] = 2.5f * x[i] + 7;
})";

TEST(OwnFiles, AStructHoldsBuffersAndParametersAreTemplateArguments) {
  const Sandbox sandbox;
  sandbox.Write("scale.hip", kStructKernel);
  const Result result = sandbox.Tune(sandbox.Write("job.yaml", R"yaml(
kernel: {file: scale.hip, name: "scale<Sum, MODE>"}
parameters: {Sum: [double], MODE: [1, 2]}
launch: {block: 64, grid: 2}
reference: {name: plain, arguments: [y, x, n]}
arguments:
  - name: work
    members:
      - {name: offset, type: i16, value: 7}
      - {name: y, type: f32, size: 100, access: write}
      - {name: scale, members: [{name: unused, type: i8, value: 1}, {name: factor, type: f64, value: 2.5}]}
      - {name: x, type: f32, size: 100}
      - {name: n, type: i32, value: 100}
)yaml"));
  ASSERT_EQ(result.status, 0) << result;
  const auto trials = ByMode(sandbox.Trials());
  EXPECT_EQ(trials.at(1)["outcome"], "ok");
  EXPECT_EQ(trials.at(2)["outcome"], "wrong_result");
}

// Mode 0 suits the small size and mode 1 the large. Mode 2 is quick, and wrong on the large.
ToyJob SizedJob(const std::string& winner) {
  return {.body =
              "if (i == 0 && MODE < 2) hip_double_spend((n > 100) == MODE ? 1000 : 5000);"
              "y[i] = MODE == 2 && i > 100 ? 0 : 2 * x[i];",
          .modes = "[0, 1, 2]",
          .keys = "problems: [{n: 64}, {n: 200, weight: 10}]\nwinner: " + winner};
}

TEST(OwnFiles, EachSizeHasItsOwnWinner) {
  const Sandbox sandbox;
  const Result result = sandbox.Tune(SizedJob("each").WriteTo(sandbox));
  ASSERT_EQ(result.status, 0) << result;
  const Json tasks = result.Object()["tasks"];
  ASSERT_EQ(tasks.size(), 2);
  EXPECT_EQ(tasks[0]["best"]["config"]["MODE"], 2);
  EXPECT_EQ(tasks[1]["best"]["config"]["MODE"], 1);
  EXPECT_EQ(tasks[1]["weight"], 10);
  EXPECT_THAT(tasks[1]["name"], HasSubstr("n=200"));
}

TEST(OwnFiles, ASharedWinnerIsRightOnEverySizeAndBestByWeight) {
  const Sandbox sandbox;
  const Result result = sandbox.Tune(SizedJob("shared").WriteTo(sandbox));
  ASSERT_EQ(result.status, 0) << result;
  const Json tasks = result.Object()["tasks"];
  ASSERT_EQ(tasks.size(), 1);
  EXPECT_EQ(tasks[0]["best"]["config"]["MODE"], 1);
  EXPECT_GE(tasks[0]["best"]["time_us"], 5000 + 10 * 1000);
  EXPECT_EQ(ByMode(sandbox.Trials()).at(2)["outcome"], "wrong_result");
}

constexpr const char* kT1Kernel = R"(
__constant__ float taps[8];
__global__ void filter(float* out, const float* in, const float* unused) {
  static_assert(kernel_tuner == 1 && grid_size_x == (100 + block_size_x * tile - 1) / (block_size_x * tile), "");
  for (int t = 0; t < tile; ++t) {
    const int i = (blockIdx.x * tile + t) * block_size_x + threadIdx.x;
    #pragma unroll loop_unroll_factor_k
    for (int k = 0; k < width && i < 100; ++k) out[i] += in[i + k] * taps[k];
  }
})";

constexpr const char* kT1Job = R"json({
	"ConfigurationSpace": {
		"TuningParameters": [
			{"Name": "block_size_x", "Type": "int", "Values": "[32] + list(range(64, 64+1))", "Default": [64]},
			{"Name": "tile", "Type": "int", "Values": "[2**i for i in range(2)]", "Default": 9},
			{"Name": "loop_unroll_factor_k", "Type": "int", "Values": "[0, 3]", "Default": "3"},
			{"Name": "width", "Type": "int", "Values": "[3]"}],
		"Conditions": [{"Expression": "32 < block_size_x * tile <= 64", "Parameters": ["tile"]}]},
	"Budget": {"Type": "ConfigurationCount", "BudgetValue": 10},
	"KernelSpecification": {
		"Language": "CUDA", "CompilerOptions": ["-std=c++11", ""], "KernelName": "filter", "KernelFile": "filter.cu",
		"LocalSize": {"X": "block_size_x"}, "GlobalSize": {"X": "999999"}, "Stream": null,
		"ProblemSize": [100], "GridDivX": ["block_size_x", "tile"],
		"Arguments": [
			{"Name": "out", "Type": "float", "MemoryType": "Vector", "AccessType": "WriteOnly", "FillType": "Constant", "FillValue": 0.0, "Size": "ProblemSize[0]", "Output": 1},
			{"Name": "in", "Type": "float", "MemoryType": "Vector", "AccessType": "ReadOnly", "FillType": "Generator", "DataSource": "i", "Size": "ProblemSize[0] + max(width) - 1"},
			{"Name": "taps", "Type": "float", "MemoryType": "Vector", "MemType": "Constant", "FillType": "Constant", "FillValue": 2, "Size": 3}],
		"ReferenceArguments": [{"Name": "right", "TargetName": "out", "FillType": "Generator", "DataSource": "6 * i + 6"}]}})json";

TEST(OwnFiles, AT1JobFollowsKernelTunersConventions) {
  const Sandbox sandbox;
  sandbox.Write("filter.cu", kT1Kernel);
  const Result result = sandbox.Tune(sandbox.Write(
      "job.json", "\xEF\xBB\xBF" + boost::replace_all_copy(std::string(kT1Job), "\n", "\r\n")));
  ASSERT_EQ(result.status, 0) << result;
  const Json task = result.Object()["tasks"][0];
  EXPECT_EQ(task["outcomes"], Json({{"ok", 4}}));
  EXPECT_EQ(task["baseline"]["config"],
            Json({{"block_size_x", 64}, {"tile", 1}, {"loop_unroll_factor_k", 3}, {"width", 3}}));
}

TEST(OwnFiles, AWrongT1JobIsToldWhatIsWrong) {
  const Sandbox sandbox;
  sandbox.Write("filter.cu", kT1Kernel);
  for (const auto& [from, to, phrase] : std::vector<std::array<std::string, 3>>{
           {R"({"X": "block_size_x"})", R"({"X": "block_size_w"})", "block_size_w"},
           {"filter.cu", "missing.cu", "missing.cu"},
           {R"("Generator", "DataSource": "i")", R"("Script")", "Script fill is not supported"},
           {R"("TargetName": "out")", R"("TargetName": "in")",
            "no argument named \"in\" is written"},
           {"\"CUDA\"", "\"Vulkan\"", "Vulkan"}}) {
    const Result result = sandbox.Tune(
        sandbox.Write("job.json", boost::replace_all_copy(std::string(kT1Job), from, to)));
    EXPECT_EQ(result.status, 2) << result;
    EXPECT_THAT(result.err, testing::AllOf(HasSubstr("job.json:"), HasSubstr(phrase)));
  }
}

TEST(OwnFiles, InitWritesAJobThatTunes) {
  const Sandbox sandbox;
  sandbox.Write("it's.hip", R"(// __global__ void commented(int no);
#ifndef ITEMS
#define ITEMS 2
#endif
#define TWICE(X) (2 * (X))
namespace ops {
struct Shape { int rows, columns, layers; };
template <typename T, int BLOCK = 128>
__global__ void __launch_bounds__(BLOCK) twice(T* __restrict__ y, const T* x, Shape shape, float bias) {
  for (int j = 0; j < ITEMS; ++j) {
    const int i = (blockIdx.x * ITEMS + j) * BLOCK + threadIdx.x;
    if (i < shape.rows * shape.columns * shape.layers) y[i] = TWICE(x[i]) + bias;
  }
}
})");
  const Result init = sandbox.Start({"tunectl", "init", "it's.hip"})->Wait();
  ASSERT_EQ(init.status, 0) << init;
  const std::string job = ReadFile(sandbox.path() / "it's.hip.yaml");
  EXPECT_EQ(sandbox.Start({"tunectl", "init", "it's.hip"})->Wait().status, 2);

  const Result result =
      sandbox.Tune(sandbox.Write("small.yaml", boost::replace_all_copy(job, "s: 128", "s: 9")),
                   {"--trials", "2"});
  ASSERT_EQ(result.status, 0) << job << result;
  EXPECT_EQ(result.Object()["tasks"][0]["baseline"]["config"],
            Json({{"T", "float"}, {"BLOCK", 128}, {"ITEMS", 2}}));
}

}  // namespace
}  // namespace tuner::test
