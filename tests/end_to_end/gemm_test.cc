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

// This default is large enough for PoCL not to inline its functions unless it is told to.
TEST(Convolution, BlocksOnPoclsThreadsDoNotShareLocalMemory) {
  const Sandbox sandbox(Runtime::kPocl);
  const std::string log = sandbox.Write(
      "log.txt", "MIOpenDriver convfp16 -n 1 -c 4 -H 64 -W 64 -k 64 -y 3 -x 3 -p 1 -q 1 -F 1");
  const Result result =
      sandbox.Tunectl({"tune", log, "--desired-layout", "NHWC", "--trials", "1", "--json"});
  ASSERT_EQ(result.status, 0) << result;
  EXPECT_EQ(result.Object()["tasks"][0]["outcomes"], Json({{"ok", 1}}));
}

}  // namespace
}  // namespace tuner::test
