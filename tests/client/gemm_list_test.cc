#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "client/formats/input.h"
#include "common/base/error.h"

namespace tuner {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

v1::JobSpec Read(std::string_view text, const GemmFlags& flags = {}) {
  const TemporaryDirectory folder;
  WriteFile(folder.path() / "sizes.yaml", text);
  return ReadInput(folder.path() / "sizes.yaml", flags).spec;
}

TEST(GemmList, ReadsTuneGemmsInputAndOutputAndWeighsRepeats) {
  const v1::JobSpec spec = Read(
      "- {'M': 4864, 'N': 4096, 'K': 8256, 'rowMajorA': 'T', 'rowMajorB': 'N'}\n"
      "- {'M': 1, 'N': 2, 'K': 3, 'rowMajorA': 'N', 'rowMajorB': 'T'}\n"
      "- {'M': 4864, 'N': 4096, 'K': 8256, 'rowMajorA': 'T', 'rowMajorB': 'N', 'BLOCK_SIZE_M': "
      "128, "
      "'SPLIT_K': 1, 'num_warps': 4, 'kpack': 2} # TFLOPS: 500.1 time(us): 657.9\n");
  ASSERT_EQ(spec.work_size(), 2);
  const v1::Gemm& first = spec.work(0).gemm();
  EXPECT_EQ(spec.work(0).weight(), 2);
  EXPECT_THAT((std::array{first.m(), first.n(), first.k()}), ElementsAre(4864, 4096, 8256));
  EXPECT_EQ(first.type(), v1::DATA_TYPE_F16);
  EXPECT_FALSE(first.a().column_major());
  EXPECT_TRUE(first.b().column_major());
  EXPECT_TRUE(spec.work(1).gemm().a().column_major());
  EXPECT_THAT(spec.work(1).where(), HasSubstr("sizes.yaml:2"));
}

TEST(GemmList, TakesTypesFromFlagsOrLinesAndSkipsWhatCannotBeTuned) {
  const v1::JobSpec spec = Read(
      "- {M: 8, N: 8, K: 8, rowMajorA: T, rowMajorB: N}\n"
      "- {M: 8, N: 8, K: 8, rowMajorA: T, rowMajorB: N, dtype: int8}\n"
      "- {M: 8, N: 8, K: 8, rowMajorA: T, rowMajorB: N, dtype_a: fp16}\n"
      "- {M: 8, N: 8, K: 8, rowMajorA: T, rowMajorB: N, dtype: fp32, batch: 3, ldc: 9, stride_b: 0,"
      " alpha: 0.5, beta: -1, bias: columns, activation: silu}\n",
      {.dtype_a = "bf16", .dtype_b = "bf16", .dtype_c = "fp32", .bias_vector = true});
  ASSERT_EQ(spec.work_size(), 2);
  EXPECT_EQ(spec.work(0).gemm().type(), v1::DATA_TYPE_BF16);
  EXPECT_EQ(spec.work(0).gemm().output_type(), v1::DATA_TYPE_F32);
  EXPECT_EQ(spec.work(0).gemm().bias(), v1::Gemm::BIAS_ROWS);
  EXPECT_EQ(spec.work(1).gemm().ShortDebugString(),
            "type: DATA_TYPE_F32 output_type: DATA_TYPE_F32 m: 8 n: 8 k: 8 batch: 3 a { } b { "
            "column_major: true batch_stride: 0 } d { leading: 9 } alpha: 0.5 beta: -1 bias: "
            "BIAS_COLUMNS activation: ACTIVATION_SILU");
  ASSERT_EQ(spec.skipped_size(), 2);
  EXPECT_THAT(spec.skipped(0).reason(), HasSubstr("int8"));
  EXPECT_THAT(spec.skipped(1).reason(), HasSubstr("same type"));
}

TEST(GemmList, NamesTheLineOfAMistake) {
  for (const auto& [keys, words] : std::vector<std::pair<std::string, std::string>>{
           {"M: 0", "sizes.yaml:2: M must be a whole number"},
           {"M: 1.5", "not \"1.5\""},
           {"M: 1, acitvation: relu", "activation"},
           {"M: 1, dtype: half", "sizes.yaml:2: unknown type"},
           {"M: 1, dtype: fp8", "nothing in this file can be tuned"},
           {"lda: 8", "sizes.yaml:2"}}) {
    const std::string text = "# Sizes.\n- {N: 8, K: 8, rowMajorA: T, rowMajorB: N, " + keys + "}\n";
    EXPECT_THAT([&] { Read(text); }, ThrowsMessage<InputError>(HasSubstr(words)));
  }
}

TEST(GemmFlags, GiveOneGemmAndAreNeverIgnored) {
  const v1::JobSpec spec = ReadInput("", {.m = 2, .n = 3, .k = 4, .col_b = true}).spec;
  EXPECT_EQ(spec.name(), "2x3x4");
  EXPECT_TRUE(spec.work(0).gemm().b().column_major());
  EXPECT_THROW(ReadInput("", {.m = 2, .n = 3}), InputError);
  EXPECT_THROW(ReadInput("", {.m = 2, .n = 3, .k = 4, .dtype_c = "int8"}), InputError);
  EXPECT_THROW(Read("- {M: 8, N: 8, K: 8, rowMajorA: T, rowMajorB: N}", {.col_a = true}),
               InputError);
  EXPECT_THROW(Read("MIOpenDriver conv -n 1 -F 1", {.dtype_a = "bf16"}), InputError);
}

}  // namespace
}  // namespace tuner
