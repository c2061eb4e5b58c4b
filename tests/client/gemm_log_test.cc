#include "client/formats/gemm_log.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "client/formats/tunableop.h"
#include "common/base/error.h"

namespace tuner {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const std::string kHipblaslt =
    "hipblaslt-bench --api_method c -m 1024 -n 512 -k 256 --lda 264 --ldb 256 --ldc 1024 --ldd "
    "1024 "
    " --stride_a 0 --stride_b 0 --stride_c 0 --stride_d 0  --alpha 1.000000 --beta 0.000000 "
    "--transA "
    "T --transB N --batch_count 1 --scaleA 0 --scaleB 0 --bias_vector --bias_source d --a_type "
    "f16_r "
    "--b_type f16_r --c_type f16_r --d_type f16_r --scale_type f32_r --bias_type f32_r   "
    "--compute_type f32_r --algo_method index --solution_index -1 --activation_type ";
const std::string kRocblas =
    "./rocblas-bench -f gemm_strided_batched -r f32_r --transposeA N --transposeB T -m 64 -n 32 -k "
    "16 "
    "--alpha 0.5 --lda 64 --stride_a 2048 --ldb 32 --stride_b 0 --beta 1 --ldc 64 --stride_c 2048 "
    "--batch_count 12";
const std::string kRow =
    "ScaledGemmTunableOp_Float8_e4m3fnuz_Float8_e5m2fnuz_BFloat16_TN,"
    "tn_192_32_640_ld_640_640_192_rw_1_bias_BFloat16";

v1::JobSpec Read(const std::vector<std::string>& texts) {
  const TemporaryDirectory folder;
  std::vector<fs::path> paths;
  for (const std::string& text : texts) {
    WriteFile(paths.emplace_back(folder.path() / fmt::format("rank{}", paths.size())), text);
  }
  return ReadGemmLogs(paths);
}

std::string Gemms(const v1::JobSpec& spec) {
  std::string text;
  for (const v1::Work& work : spec.work()) {
    text +=
        fmt::format("{} x {} {}\n", work.weight(), work.library(), work.gemm().ShortDebugString());
  }
  return text;
}

TEST(GemmLog, MergesRanksAndSwapsToRowMajor) {
  const v1::JobSpec spec =
      Read({"starting hipblaslt-bench soon\n   40 " + kHipblaslt + "gelu\n" + kRocblas + "\n",
            "\xEF\xBB\xBF[rank1] " + boost::to_upper_copy(kHipblaslt) + "GELU\r\n\r\n" + kRow});
  EXPECT_EQ(
      Gemms(spec),
      "41 x hipblaslt type: DATA_TYPE_F16 output_type: DATA_TYPE_F16 m: 512 n: 1024 k: 256 a { } "
      "b { column_major: true leading: 264 } d { } bias: BIAS_COLUMNS activation: "
      "ACTIVATION_GELU_TANH constant_b: true bias_type: DATA_TYPE_F32\n"
      "1 x rocblas type: DATA_TYPE_F32 output_type: DATA_TYPE_F32 m: 32 n: 64 k: 16 batch: 12 a "
      "{ column_major: true batch_stride: 0 } b { batch_stride: 2048 } d { } alpha: 0.5 beta: 1\n"
      "1 x  type: DATA_TYPE_F8_E5M2_FNUZ output_type: DATA_TYPE_BF16 m: 32 n: 192 k: 640 a { } b "
      "{ column_major: true } d { } bias: BIAS_COLUMNS constant_b: true b_type: "
      "DATA_TYPE_F8_E4M3_FNUZ scaling: SCALING_VECTOR\n");
  EXPECT_EQ(spec.skipped_size(), 0);
  EXPECT_EQ(spec.options().timing(), v1::TIMING_COLD);
}

TEST(GemmLog, ReadsProfilesAndOpensTheMOfALayer) {
  const v1::JobSpec spec = Read(
      {"- { rocblas_function: \"rocblas_sgemm\", atomics_mode: atomics_allowed, transA: 'N', "
       "transB: "
       "'N', M: 8, N: 4, K: 2, alpha: 1.0, lda: 8, ldb: 2, beta: 0.0, ldc: 8, call_count: 7 }\n"
       "- { function: matmul, M: 8, N: 4, K: 2, bias_vector: false, a_type: f32_r, b_type: f32_r, "
       "c_type: f32_r, d_type: f32_r, compute_type: c_xf32_r, call_count: 3 }\n"
       "hipblaslt-bench -m 8 -n 5 -k 2 \\\n -r f32_r --compute_type xf32_r | tee log\n"});
  ASSERT_EQ(spec.work_size(), 3) << spec.DebugString();
  EXPECT_EQ(spec.work(0).weight(), 7);
  EXPECT_FALSE(spec.work(0).gemm().open_m());
  EXPECT_TRUE(spec.work(1).gemm().tf32() && spec.work(1).gemm().open_m());
}

TEST(GemmLog, MergesWhatCannotBeTunedAndCountsItsWork) {
  const v1::JobSpec spec =
      Read({kRow + "\n3 hipblaslt-bench -m 2 -n 3 -k 4 -r i8_r --compute_type i32_r\n"
                   "hipblaslt-bench -m 1 -n 1 -k 5 -r i8_r --compute_type i32_r\n"
                   "./rocblas-bench -f axpy -r f32_r -n 5 --incx 1\n"});
  ASSERT_EQ(spec.skipped_size(), 2);
  EXPECT_THAT(spec.skipped(0).where(), HasSubstr("rank0:2"));
  EXPECT_EQ(spec.skipped(0).reason(), "the type i8_r cannot be tuned (4 calls)");
  EXPECT_EQ(spec.skipped(0).flops(), 3 * 48 + 10);
  EXPECT_THAT([] { Read({"GemmTunableOp_double_NN,nn_1_2_3\n"}); },
              ThrowsMessage<InputError>(HasSubstr("double")));
}

// Wherever a line is cut, by the file's end or by another rank, no other GEMM comes of it.
TEST(GemmLog, NeverMisreadsALineThatIsCutOrMixed) {
  const std::string plain = kHipblaslt + "none\n";
  for (const std::string& line :
       {kHipblaslt + "relu", kRocblas, kRow,
        std::string("GemmStridedBatchedTunableOp_Half_NT,nt_64_48_32_B_12_ld_64_48_64")}) {
    const std::string whole = plain + line + "\n";
    const v1::JobSpec clean = Read({whole});
    const auto is_known = [&](const v1::Work& work) {
      return std::ranges::any_of(clean.work(), [&](const v1::Work& known) {
        return known.gemm().SerializeAsString() == work.gemm().SerializeAsString();
      });
    };
    for (size_t cut = 28; cut < line.size(); ++cut) {
      const std::string head = whole + line.substr(0, cut);
      for (const std::string& text : {head, head + plain + line.substr(cut) + "\n"}) {
        const v1::JobSpec spec = Read({text});
        ASSERT_TRUE(std::ranges::all_of(spec.work(), is_known)) << text << Gemms(spec);
        ASSERT_GT(spec.skipped_size(), 0) << text;
      }
    }
  }
}

TEST(GemmLog, TunableOpRowsComeBackAsTheyWere) {
  for (const std::string& key : std::vector<std::string>{
           kRow, "GemmTunableOp_float_NT,nt_25088_4096_64",
           "GemmTunableOp_tf32_NN,nn_8_4_2_ld_9_3_10",
           "GemmAndBiasTunableOp_BFloat16_TN,tn_1920_392_640_ld_640_640_1920",
           "GemmStridedBatchedTunableOp_Half_TT,tt_64_48_32_B_12_ld_32_48_64"}) {
    const v1::JobSpec spec = Read({"Validator,PT_VERSION,2.6.0\n" + key + ",Default,0.01\n"});
    const auto& validators = spec.options().validators();
    EXPECT_THAT(validators, Contains("PT_VERSION,2.6.0"));
    EXPECT_EQ(TunableOpKey(*ToBlasCall(spec.work(0).gemm()),
                           std::ranges::count(validators, kRowsWithLeading) > 0),
              key);
  }
  EXPECT_THAT(
      [] {
        Read({"Validator,PT_VERSION,2.6.0\n" + kRow, "Validator,PT_VERSION,2.7.0\n"});
      },
      ThrowsMessage<InputError>(HasSubstr("2.7.0")));
}

}  // namespace
}  // namespace tuner
