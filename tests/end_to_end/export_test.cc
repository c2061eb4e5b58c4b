// `tunectl export`, from a tuned job to the program that takes what it writes.

#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace tuner::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr const char* kHostHip = TUNER_SOURCE_DIR "/tests/end_to_end/host_hip";

testing::AssertionResult Succeeds(const Result& result) {
  return result.status == 0 ? testing::AssertionSuccess() : testing::AssertionFailure() << result;
}

Result Execute(const Sandbox& sandbox, Words command) {
  command.insert(command.begin(), "/usr/bin/env");
  return sandbox.Start(command)->Wait();
}

Result RunOnHost(const Sandbox& sandbox, const std::string& source) {
  const std::string program = sandbox.path() / "program";
  const Result built =
      Execute(sandbox, {"clang++-16", "-std=c++17", "-O1", "-w", "-march=native",
                        "-fno-strict-aliasing", "-I", kHostHip, "-I", TUNER_SOURCE_DIR, "-I",
                        sandbox.path(), "-xc++", source, "-o", program});
  return built.status != 0 ? built : Execute(sandbox, {program});
}

TEST(Export, TheExampleIsRightAtSizesThatWereNeverTunedAndCompilesWithNvcc) {
  const Sandbox sandbox;
  const std::string records = sandbox.path() / "records.json";
  const std::string header = sandbox.path() / "tuned.h";
  ASSERT_TRUE(Succeeds(sandbox.Tunectl(
      {"tune", Example("export/layer.log"), "--trials", "3", "--output", records})));
  ASSERT_TRUE(Succeeds(sandbox.Tunectl({"export", records, "--output", header})));
  const Result ran = RunOnHost(sandbox, Example("export/main.cu"));
  EXPECT_TRUE(Succeeds(ran));
  EXPECT_THAT(ran.out, HasSubstr("M = 150 is right"));

  const std::string nvcc = "/usr/local/cuda/bin/nvcc";
  if (!fs::exists(nvcc)) GTEST_SKIP() << "there is no nvcc";
  ASSERT_TRUE(Succeeds(sandbox.Tunectl({"export", "1", "--target", "sm_90", "--output", header})));
  EXPECT_TRUE(
      Succeeds(Execute(sandbox, {nvcc, "-std=c++17", "-gencode", "arch=compute_90a,code=sm_90a",
                                 "-Werror", "all-warnings", "-I", sandbox.path(), "-c",
                                 Example("export/main.cu"), "-o", sandbox.path() / "main.o"})));
}

TEST(Export, HeadersOfAListAndOfAConvolutionShareAProgramAndRefuseOtherShapes) {
  const Sandbox sandbox;
  const std::string rest =
      ", N: 40, K: 520, rowMajorA: T, rowMajorB: N, lda: 523, alpha: 2, beta: -1}\n";
  const std::string list =
      sandbox.Write("*\n#error x\n.yaml", "- {M: 2" + rest + "- {M: 20" + rest);
  const Result tuned =
      sandbox.Tunectl({"tune", list, "-dtype_c", "fp32", "--trials", "2", "--json"});
  ASSERT_TRUE(Succeeds(tuned));
  // Winners with every kind of workspace, and with both ways to add the parts of a sum.
  Json records = tuned.Object();
  for (const int i : {0, 1}) {
    records["tasks"][i]["best"]["config"].update(
        {{"ALIGN", 1}, {"SLICES", 1}, {"SPLITS", 2}, {"SUM", i}});
  }
  const std::string header = sandbox.path() / "gemm.h";
  ASSERT_TRUE(Succeeds(sandbox.Tunectl(
      {"export", sandbox.Write("records.json", records.dump()), "--output", header})));
  const std::string log = sandbox.Write(
      "convs.txt",
      "MIOpenDriver conv -n 1 -c 8 -H 6 -W 6 -k 12 -y 3 -x 3 -p 1 -q 1 -I NHWC -f NHWC "
      "-O NHWC -F 1\n");
  ASSERT_TRUE(Succeeds(sandbox.Tunectl({"tune", log, "--trials", "1"})));
  ASSERT_TRUE(Succeeds(sandbox.Tunectl(
      {"export", "2", "--namespace", "conv", "--output", sandbox.path() / "convolution.h"})));
  EXPECT_TRUE(Succeeds(RunOnHost(sandbox, std::string(kHostHip) + "/shapes.cu")));
}

TEST(Export, ALogsBestSolutionsGoBackToPyTorchAndHipblaslt) {
  Sandbox sandbox;
  sandbox.Set("HIP_DOUBLE_SOLUTIONS", "1,2,3,5");
  sandbox.Set("HIP_DOUBLE_LIBRARY_US", "2000");
  const std::string log = sandbox.Write("untuned.csv",
                                        "GemmTunableOp_Half_TN,tn_24_8_32_ld_32_32_24\n"
                                        "GemmAndBiasTunableOp_Half_TN,tn_24_40_32_ld_40_32_24\n");
  ASSERT_TRUE(Succeeds(
      sandbox.Tunectl({"tune", log, "--rivals", "library", "--library",
                       fs::path(TUNER_BINARY_DIR) / "tests/library_doubles/libhipblaslt.so"})));

  // Solution 5 is the fastest, and wrong.
  const Result overrides = sandbox.Tunectl({"export", "1", "--format", "hipblaslt"});
  ASSERT_THAT(overrides.out, AllOf(StartsWith("Git Version: "), HasSubstr(",1002,gfx90a"),
                                   HasSubstr(",1003,gfx90a"), Not(HasSubstr(",1005,"))))
      << overrides;
  const std::string revision = overrides.out.substr(13, overrides.out.find('\n') - 13);

  const Result bare = sandbox.Tunectl({"export", "1", "--format", "tunableop"});
  EXPECT_EQ(bare.status, 2);
  EXPECT_THAT(bare.err, HasSubstr("--validators"));
  const std::string validators =
      "Validator,PT_VERSION,2.9.1\nValidator,HIPBLASLT_VERSION,1000-" + revision + "\n";
  EXPECT_THAT(
      sandbox
          .Tunectl({"export", "1", "--format", "tunableop", "--validators",
                    sandbox.Write("theirs.csv", validators)})
          .out,
      AllOf(StartsWith(validators),
            HasSubstr("\nGemmTunableOp_Half_TN,tn_24_8_32_ld_32_32_24,Gemm_Hipblaslt_1002,"),
            HasSubstr("_TN,tn_24_40_32_ld_40_32_24,Gemm_Hipblaslt_1003,")));
}

TEST(Export, AUsersKernelGivesItsBinariesAndItsTrials) {
  const Sandbox sandbox;
  sandbox.Write("k.hip",
                "extern \"C\" __global__ void k(float* y, int n) {\n"
                "  const int i = blockIdx.x * BLOCK + threadIdx.x;\n"
                "  if (i < n) y[i] = BLOCK == 32 ? -1 : i;\n"
                "}\n");
  const std::string job = sandbox.Write(
      "k.yaml",
      "name: '=1+1 */'\nkernel: {file: k.hip, name: k}\nsizes: {n: 200}\n"
      "parameters: {BLOCK: [64, 32]}\nlaunch: {block: [BLOCK], grid: ['ceil(n / BLOCK)']}\n"
      "arguments: [{name: y, type: f32, size: n, access: write}, {name: n, type: i32, value: "
      "n}]\n");
  ASSERT_TRUE(Succeeds(sandbox.Tune(job)));
  const auto exported = [&](const std::string& name) {
    fs::path path = sandbox.path() / name;
    EXPECT_TRUE(Succeeds(sandbox.Tunectl({"export", "1", "--output", path})));
    return path;
  };

  EXPECT_THAT(ReadFile(exported("best.h")),
              AllOf(HasSubstr("\n#define BLOCK 64\n"), Not(HasSubstr("*/"))));
  EXPECT_THAT(ReadFile(exported("table.csv")), HasSubstr("\n'=1+1 */,"));
  for (const std::string name : {"k.t4.json", "k.cache.json"}) {
    EXPECT_THAT(sandbox.Tunectl({"replay", exported(name), "--trials", "2"}).out,
                AllOf(StartsWith("BLOCK,time_ms,status\n"), HasSubstr("\n32,,failed\n"),
                      HasSubstr(",ok\n")));
  }

  const fs::path folder = exported("shipped/");
  const Json launch = Json::parse(ReadFile(folder / "manifest.json"))["launches"][0];
  EXPECT_EQ(launch["grid"], Json({4, 1, 1}));
  EXPECT_THAT(launch["flags"].dump(), HasSubstr("gfx90a"));
  const std::string doubles = TUNER_BINARY_DIR "/tests/hip_double";
  const std::string source = sandbox.Write("use.cc", R"(#include "shipped/launch.h"
    int main(int, char** words) {
      tuned::Loaded kernel;
      float *y, host[200];
      return tuned::Find(201) != nullptr || hipSetDevice(0) || hipMalloc((void**)&y, sizeof host) ||
             kernel.Load(words[1], tuned::Find(200)) || kernel.Launch(nullptr, y, 200) ||
             hipStreamSynchronize(nullptr) || hipMemcpyDtoHAsync(host, y, sizeof host, nullptr) ||
             hipStreamSynchronize(nullptr) || host[199] != 199;
    })");
  const std::string program = sandbox.path() / "use";
  ASSERT_TRUE(
      Succeeds(Execute(sandbox, {"clang++-16", "-std=c++17", "-D__HIP_PLATFORM_AMD__", source, "-o",
                                 program, doubles + "/libamdhip64.so", "-Wl,-rpath," + doubles})));
  EXPECT_TRUE(Succeeds(Execute(sandbox, {program, folder})));
}

TEST(Export, AFolderHasEachProblemAndSparesOtherFiles) {
  const Sandbox sandbox;
  sandbox.Write("k.hip", R"(struct Out { float* y; int n; };
    template <int STEP, int BLOCK> __global__ void k(Out out) {
      if (threadIdx.x < out.n) out.y[threadIdx.x] = threadIdx.x;
      if (threadIdx.x == 0 && STEP > BLOCK) hip_double_spend(3000);
    })");
  const Result tuned = sandbox.Tune(sandbox.Write("k.yaml", R"yaml(
kernel: {file: k.hip, name: "k<STEP, BLOCK>"}
problems: [{rows: 2, columns: 2 * rows}, {columns: 5, rows: 3}]
winner: shared
parameters: {STEP: [32, 64], BLOCK: [64, 32]}
constraints: [STEP != BLOCK]
launch: {block: BLOCK, grid: 1}
arguments:
  - name: out
    members:
      - {name: y, type: f32, size: rows * columns, access: write}
      - {name: n, type: i32, value: rows * columns}
)yaml"));
  ASSERT_TRUE(Succeeds(tuned));
  // With its keys sorted, as `jq -S` leaves it.
  const Words command = {"export", sandbox.Write("sorted.json", tuned.Object().dump()), "--output",
                         "shipped/"};
  sandbox.Write("shipped/launch.h", "mine");
  EXPECT_THAT(sandbox.Tunectl(command).err, HasSubstr("would overwrite shipped/launch.h"));
  EXPECT_EQ(ReadFile(sandbox.path() / "shipped/launch.h"), "mine");

  sandbox.Remove("shipped/launch.h");
  for (int again = 0; again < 2; ++again) ASSERT_TRUE(Succeeds(sandbox.Tunectl(command)));
  EXPECT_THAT(ReadFile(sandbox.path() / "shipped/launch.h"),
              AllOf(HasSubstr("Find(long long size_rows, long long size_columns)"),
                    HasSubstr("{{2, 4}, \"kernel0"), HasSubstr("{{3, 5}, \"kernel0")));
  EXPECT_THAT(ReadFile(sandbox.path() / "shipped/manifest.json"), HasSubstr("k<32, 64>"));
}

}  // namespace
}  // namespace tuner::test
