#include "client/exports/exports.h"

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <zlib.h>

#include <boost/algorithm/string/split.hpp>
#include <cmath>
#include <random>
#include <set>

#include "client/exports/m_ranges.h"
#include "client/formats/recorded_space.h"
#include "common/base/error.h"

namespace tuner {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::ThrowsMessage;

// A GEMM with the further fields `more`, whose best is that solution of hipBLASLt.
v1::Record Solved(int m, const std::string& solution, const std::string& more = "") {
  v1::Record record;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(fmt::format(R"(
        work {{ weight: 1 gemm {{ type: DATA_TYPE_F16 output_type: DATA_TYPE_F16 m: {} n: 64 k: 32
                                  b {{ column_major: true }} {} }} }}
        task {{ name: "t" state: STATE_DONE
                device {{ profile {{ arch: "gfx942:xnack-" compute_units: 304 }}
                          libraries {{ name: "hipblaslt" version: "0.10.0-b4e5042b" }} }}
                best {{ time_us: 12.5 config {{
                  family: "hipblaslt" settings {{ name: "solution" value {{ text: "{}" }} }} }} }} }})",
                                                                        m, more, solution),
                                                            &record));
  return record;
}

ExportSource SourceOf(std::vector<v1::Record> tasks) {
  return {.tasks = std::move(tasks), .note = [](const std::string&) {}};
}

TEST(LibraryFiles, HoldOnlyWhatWasCheckedOnEveryShapeOfARow) {
  v1::Record leader = Solved(4, "44");
  leader.mutable_task()->set_state(v1::STATE_RUNNING);
  const ExportSource source = SourceOf(
      {Solved(1, "11"), Solved(2, ""), Solved(3, "33"), Solved(3, "34", "beta: 1"), leader});
  EXPECT_EQ(TunableOpFile(source, {"PT_VERSION,2.9.1", "HIPBLASLT_VERSION,1000-b4e5042b"}),
            "Validator,PT_VERSION,2.9.1\nValidator,HIPBLASLT_VERSION,1000-b4e5042b\n"
            "GemmTunableOp_Half_TN,tn_64_1_32_ld_32_32_64,Gemm_Hipblaslt_11,0.0125\n"
            "GemmTunableOp_Half_TN,tn_64_2_32_ld_32_32_64,Default,0.0125\n");
  EXPECT_THAT(TunableOpFile(source, {"PT_VERSION,2.4.0", "HIPBLASLT_VERSION,0.10.0-b4e5042b"}),
              HasSubstr(",tn_64_1_32,Gemm_Hipblaslt_TN_11,"));
  EXPECT_THAT(
      [&] {
        TunableOpFile(source, {"PT_VERSION,2.9.1", "HIPBLASLT_VERSION,1000-0badc0de"});
      },
      ThrowsMessage<InputError>(HasSubstr("--library")));

  // The places are those that hipBLASLt's problemFromEntries reads.
  std::vector<std::string> lines;
  std::vector<std::string> cells;
  boost::split(lines, HipblasltOverrideFile(source), [](char c) { return c == '\n'; });
  ASSERT_THAT(lines, ElementsAre("Git Version: b4e5042b", HasSubstr("transA,"), testing::_, ""));
  boost::split(cells, lines[2], [](char c) { return c == ','; });
  ASSERT_EQ(cells.size(), 37);
  EXPECT_EQ(std::ranges::count(lines[1], ','), 36);
  EXPECT_THAT((std::vector{cells[0], cells[1], cells[3], cells[4], cells[5], cells[6], cells[17],
                           cells[19], cells[21], cells[34]}),
              ElementsAre("    T", "N", "1", "64", "1", "32", "f16_r", "f16_r", "f32_r", "11"));
}

TEST(LibraryFiles, NameNoSolutionThatPyTorchWouldFailOn) {
  v1::Record tf32 = Solved(1, "11", "tf32: true");
  tf32.mutable_task()->mutable_best()->mutable_config()->set_family("rocblas");
  v1::Record transposed = Solved(2, "22", "a { column_major: true }");
  for (v1::Record* record : {&tf32, &transposed}) {
    record->mutable_work()->mutable_gemm()->set_type(v1::DATA_TYPE_F32);
    record->mutable_work()->mutable_gemm()->set_output_type(v1::DATA_TYPE_F32);
  }
  EXPECT_THAT(
      TunableOpFile(SourceOf({tf32, transposed}), {"PT_VERSION,2.8.0", "ROCM_VERSION,6.4.0.0-47"}),
      AllOf(HasSubstr("tn_64_1_32_ld_32_32_64,Default,"),
            HasSubstr("tt_64_2_32_ld_32_2_64,Default,")));
}

TEST(ResultsCsv, StartsWithTuneGemmsColumnsAndKeepsNamesText) {
  v1::Record record = Solved(5, "1");
  record.mutable_task()->set_name(" =cmd|\"x\",1");
  record.mutable_task()->set_flops(25e6);
  EXPECT_THAT(
      ResultsCsv(SourceOf({record})),
      AllOf(testing::StartsWith("trans,M,N,K,TFLOPS,us,"),
            HasSubstr("\nTN,5,64,32,2,12.5,\"' =cmd|\"\"x\"\",1\","), Not(HasSubstr("nan"))));
}

TEST(MRanges, GiveAnUntunedMTheNextLargerOnesKernel) {
  EXPECT_THAT(ChooseRanges({{2, {{7, 1}}}, {8, {{5, 1}, {7, 2}}}, {64, {{5, 1}}}}, 16),
              ElementsAre(MRange{1, 2, 7}, MRange{3, kLargestM, 5}));
}

TEST(MRanges, GiveTheLargestMsTheKernelWithTheBestRate) {
  EXPECT_THAT(ChooseRanges({{1024, {{3, 50}}}, {1100, {{3, 99}, {4, 80}}}}, 16),
              ElementsAre(MRange{1, 1024, 3}, MRange{1025, 1100, 4}, MRange{1101, kLargestM, 3}));
}

// Kernel k is best near M = 1.07^k, and timings have noise, so a hundred kernels win somewhere.
TEST(MRanges, KeepFewKernelsAndLoseLittle) {
  const auto time = [](int kernel, int64_t m) {
    return 1 + 0.3 * std::abs(std::log(static_cast<double>(m)) - kernel * std::log(1.07));
  };
  std::mt19937 random(1);
  std::vector<TunedM> points;
  for (int64_t m = 1; m <= 1250; ++m) {
    TunedM& point = points.emplace_back(TunedM{m});
    const int nearest = static_cast<int>(std::log(static_cast<double>(m)) / std::log(1.07));
    for (int kernel = nearest - 1; kernel <= nearest + 2; ++kernel) {
      point.times[kernel] = time(kernel, m) * std::uniform_real_distribution(0.99, 1.01)(random);
    }
  }
  std::set<int> kernels;
  int64_t next = 1;
  for (const MRange& range : ChooseRanges(points, 16)) {
    ASSERT_EQ(range.first, next);
    next = range.last + 1;
    kernels.insert(range.kernel);
    for (const int64_t m : {range.first, std::min<int64_t>(range.last, 1250)}) {
      EXPECT_LT(time(range.kernel, m), 1.15) << m;
    }
  }
  EXPECT_EQ(next, kLargestM + 1);
  EXPECT_LE(kernels.size(), 16);
}

TEST(RecordedJson, GivesEveryWholeEntryOfAFileThatIsCutShortOrGzipped) {
  const TemporaryDirectory folder;
  const fs::path path = folder.path() / "space";
  const std::string cache = R"({"tune_params_keys": ["a", "b"], "cache": {
    "1,x": {"a": 1, "b": "x", "time": 2.5, "times": [2.5]},
    "2,x": {"a": 2, "b": "x", "time": "RuntimeFailedConfig"},
    "3,x": {"a": 3, "b": "x", "time": 1, "__error__": "InvalidConfig"},
    "4,x": {"a": 4, "b": "x", "time": 1)";
  const std::string t4 = R"({"metadata": {"timeunit": "seconds"}, "results": [
    {"configuration": {"a": 1, "b": "x"}, "invalidity": "correct", "times": {"runtimes": [0.0025]}},
    {"configuration": {"b": "x", "a": 2}, "invalidity": "correct", "times": {},
     "measurements": [{"name": "time", "value": "RuntimeFailedConfig"}]},
    {"configuration": {"a": 3, "b": "x"}, "invalidity": "correctness", "times": {"runtimes": [1]}},)";
  for (const std::string& text : {cache, t4}) {
    for (const char* mode : {"wb", "wT"}) {
      gzFile file = gzopen(path.c_str(), mode);
      gzputs(file, text.c_str());
      gzclose(file);
      const SpaceFile space = ReadSpaceFile(path);
      EXPECT_EQ(space.header, "a,b,time_ms,status");
      EXPECT_THAT(space.rows, ElementsAre("1,x,2.5,ok", "2,x,,failed", "3,x,,failed"));
    }
  }
  WriteFile(path, cache + "} garbage, and more");
  EXPECT_THAT([&] { ReadSpaceFile(path); }, ThrowsMessage<InputError>(HasSubstr("not JSON")));
}

}  // namespace
}  // namespace tuner
