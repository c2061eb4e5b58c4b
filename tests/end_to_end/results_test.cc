// What is done with a finished job: verify, rerun and report.

#include <gmock/gmock.h>

#include "tests/support/sandbox.h"
#include "tests/support/toy_job.h"

namespace tuner::test {
namespace {

using testing::HasSubstr;
using testing::Not;

ToyJob ThreeModes() {
  return {.body =
              "if (i == 0) hip_double_spend(MODE == 0 ? 8000 : 4000); y[i] = (MODE == 2 ? 3 : 2) * "
              "x[i];",
          .modes = "[0, 1, 2]",
          .n = 64};
}

TEST(Results, VerifySaysWhetherWinnersStillHold) {
  const Sandbox sandbox;
  const std::string job = ThreeModes().WriteTo(sandbox);
  ASSERT_EQ(sandbox.Tune(job, {"--output", "records.json"}).status, 0);
  const auto verify = [&](const std::string& records) {
    return sandbox.Tunectl({"verify", records, "--max-regression", "30%"});
  };
  const Result holds = verify("records.json");
  EXPECT_EQ(holds.status, 0) << holds;

  Json records = Json::parse(ReadFile(sandbox.path() / "records.json"));
  records["tasks"][0]["best"]["time_us"] = 1000;
  const Result slower = verify(sandbox.Write("faster_then.json", records.dump()));
  EXPECT_EQ(slower.status, 1) << slower;
  EXPECT_THAT(slower.out, HasSubstr("slower than recorded"));

  records["tasks"][0]["best"]["config"]["MODE"] = 2;
  const Result wrong = verify(sandbox.Write("wrong_now.json", records.dump()));
  EXPECT_EQ(wrong.status, 1) << wrong;
  EXPECT_THAT(wrong.out, HasSubstr("wrong_result"));

  EXPECT_EQ(verify(sandbox.Write("cut.json", records.dump().substr(0, 300))).status, 2);
  // As in CI, with a database that has never seen the job.
  const Result elsewhere = sandbox
                               .Start({"tunectl", "verify", "records.json", job, "--max-regression",
                                       "30", "--db", "new.db"})
                               ->Wait();
  EXPECT_EQ(elsewhere.status, 0) << elsewhere;
}

TEST(Results, TheReportsCommandRerunsAFailure) {
  const Sandbox sandbox;
  ToyJob job = ThreeModes();
  job.keys = "name: \"<script>alert('$(x)')</script>\"";
  ASSERT_EQ(sandbox.Tune(job.WriteTo(sandbox)).status, 0);
  const std::string number = ByMode(sandbox.Trials()).at(2)["trial"].dump();

  const Result report = sandbox.Tunectl({"report", "1"});
  ASSERT_EQ(report.status, 0) << report;
  EXPECT_THAT(report.out, Not(HasSubstr("<script")));
  EXPECT_THAT(report.out, HasSubstr("&#60;script&#62;alert("));
  EXPECT_THAT(report.out, HasSubstr("wrong_result: 1 trial"));
  EXPECT_THAT(report.out, HasSubstr("tunectl rerun 1 --db " + sandbox.database() + " " + number));

  const Result rerun = sandbox.Tunectl({"rerun", "1", number, "--output", "kept"});
  EXPECT_EQ(rerun.status, 1) << rerun;
  EXPECT_THAT(rerun.out, HasSubstr("now:  wrong_result"));
  EXPECT_THAT(ReadFile(sandbox.path() / "kept/module0/macros.h"), HasSubstr("#define MODE 2"));
  EXPECT_FALSE(fs::is_empty(sandbox.path() / "kept/module0/source"));
  EXPECT_FALSE(fs::is_empty(sandbox.path() / "kept/module0/kernel.bin"));
  EXPECT_EQ(sandbox.Tunectl({"rerun", "1", number, "--output", "kept"}).status, 2);
  EXPECT_EQ(sandbox.Tunectl({"rerun", "1", "4"}).status, 2);
}

TEST(Results, ACommandsTrialRunsAgain) {
  const Sandbox sandbox;
  sandbox.Write("app.sh", "#!/bin/sh\necho right; echo took $1\n");
  const std::string job = sandbox.Write("app.yaml", R"(
parameters: {MODE: [3]}
command:
  files: [app.sh]
  run: [app.sh, "{MODE}"]
  time: {after: took, unit: ms})");
  ASSERT_EQ(sandbox.Tune(job).status, 0);
  const Result rerun = sandbox.Tunectl({"rerun", "1", "1"});
  EXPECT_EQ(rerun.status, 0) << rerun;
  EXPECT_THAT(rerun.out, HasSubstr("now:  ok, 3"));
}

TEST(Results, VerifyFindsEachRecordsProblemByName) {
  const Sandbox sandbox;
  const auto write = [&](const std::string& problems) {
    return ToyJob{.body = "if (i == 0) hip_double_spend(100 * n); y[i] = 2 * x[i];",
                  .modes = "[0]",
                  .keys = "problems: " + problems}
        .WriteTo(sandbox);
  };
  ASSERT_EQ(sandbox.Tune(write("[{n: 10}, {n: 60}]"), {"--output", "records.json"}).status, 0);
  const auto verify = [&](const std::string& job) {
    return sandbox.Tunectl({"verify", "records.json", job, "--max-regression", "100%"});
  };
  const Result reordered = verify(write("[{n: 60}, {n: 10}]"));
  EXPECT_EQ(reordered.status, 0) << reordered;
  EXPECT_THAT(verify(write("[{n: 10}, {n: 61}]")).err,
              HasSubstr("is not the job of these records"));
}

TEST(Results, StrictRefusesAnInputWithSkippedLines) {
  const Sandbox sandbox;
  const std::string list =
      sandbox.Write("list.yaml",
                    "- {M: 8, N: 8, K: 8, rowMajorA: T, rowMajorB: N}\n"
                    "- {M: 8, N: 8, K: 8, rowMajorA: T, rowMajorB: N, dtype: int8}\n");
  const Result result = sandbox.Tunectl({"tune", list, "--strict"});
  EXPECT_EQ(result.status, 2) << result;
  EXPECT_THAT(result.err, HasSubstr("list.yaml:2"));
}

}  // namespace
}  // namespace tuner::test
