// A GEMM from tune_gemm's flags, through the three programs.

#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace tuner::test {
namespace {

TEST(Gemm, IsTunedAndCheckedFromFlags) {
  const Sandbox sandbox;
  const Result result =
      sandbox.Tunectl({"tune", "-m", "19", "-n", "40", "-k", "72", "-col_b", "-dtype_c=bf16",
                       "--bias_vector", "--trials", "3", "--json"});
  ASSERT_EQ(result.status, 0) << result;
  const Json task = result.Object()["tasks"][0];
  EXPECT_EQ(task["name"], "gemm-f16-bf16-TN-19x40x72-bias_rows");
  EXPECT_EQ(task["outcomes"], Json({{"ok", 3}}));
}

}  // namespace
}  // namespace tuner::test
