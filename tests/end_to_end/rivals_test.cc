// The doubles of the vendor's libraries compete, through the three programs.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/sandbox.h"

namespace tuner::test {
namespace {

using testing::HasSubstr;

class RivalsTest : public testing::Test {
 protected:
  RivalsTest() {
    sandbox_.Set("TUNER_HIPBLASLT_LIBRARY",
                 TUNER_BINARY_DIR "/tests/library_doubles/libhipblaslt.so");
  }

  Json Tune(int first_m, int last_m, Words options) const {
    std::string list;
    for (int m = first_m; m <= last_m; ++m) {
      list += fmt::format("- {{M: {}, N: 16, K: 32, rowMajorA: T, rowMajorB: N}}\n", m);
    }
    options.insert(options.begin(), {"tune", sandbox_.Write("gemms.yaml", list), "--json"});
    const Result result = sandbox_.Tunectl(options);
    EXPECT_EQ(result.status, 0) << result;
    return result.Object()["tasks"];
  }

  Sandbox sandbox_;
};

TEST_F(RivalsTest, SolutionsThatLieFaultOrHangCostOneTrialEach) {
  sandbox_.Set("HIP_DOUBLE_SOLUTIONS", "1,5,6,7,3,4");
  const Json task = Tune(12, 12, {"--rivals", "library", "--timeout", "2"})[0];
  EXPECT_EQ(task["outcomes"],
            Json({{"ok", 3}, {"wrong_result", 1}, {"memory_fault", 1}, {"timeout", 1}}));
  EXPECT_EQ(task["baseline"]["name"], "hipblaslt");
  EXPECT_EQ(task["baseline"]["config"]["resolved"], "1001");
  EXPECT_EQ(task["best"]["config"]["solution"], "1003");
}

TEST_F(RivalsTest, OurDefaultStandsInForOneThatIsWrong) {
  sandbox_.Set("HIP_DOUBLE_SOLUTIONS", "5,3");
  const Json task = Tune(12, 12, {"--trials", "1"})[0];
  EXPECT_EQ(task["baseline"]["name"], "default");
  EXPECT_THAT(task["notes"].dump(), HasSubstr("hipblaslt failed with wrong_result"));
}

TEST_F(RivalsTest, EveryShapeOfASeriesGetsASolutionThatWasRightOnIt) {
  sandbox_.Set("HIP_DOUBLE_SOLUTIONS", "1,5,2,3,8");
  const Json tasks = Tune(17, 52, {"--rivals", "library"});
  ASSERT_EQ(tasks.size(), 36);
  for (const Json& task : tasks) {
    const int m = task["flops"].get<int>() / (2 * 16 * 32);
    const std::string best = task["best"]["config"]["solution"];
    EXPECT_EQ(best, m <= 32 ? "1002" : m % 8 == 0 ? "1008" : "1003") << m;
    EXPECT_EQ(task["baseline"]["name"], "hipblaslt");
  }
}

}  // namespace
}  // namespace tuner::test
