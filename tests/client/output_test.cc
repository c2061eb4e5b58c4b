#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "client/formats/text.h"
#include "client/json.h"
#include "client/option_values.h"
#include "client/output_file.h"
#include "client/progress.h"
#include "client/report.h"
#include "client/terminal.h"
#include "common/base/error.h"

namespace tuner {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

v1::TaskStatus& AddTask(v1::JobStatus& job, const std::string& name, double weight,
                        double baseline_us, double best_us) {
  v1::TaskStatus& task = *job.add_tasks();
  task.set_name(name);
  task.set_weight(weight);
  task.set_flops(2e6);
  task.set_state(v1::STATE_DONE);
  task.set_trials(20);
  (*task.mutable_outcomes())["ok"] = 18;
  (*task.mutable_outcomes())["memory_fault"] = 2;
  task.set_baseline_name("default");
  task.mutable_baseline()->set_time_us(baseline_us);
  task.mutable_best()->set_time_us(best_us);
  auto& setting = *task.mutable_best()->mutable_config()->add_settings();
  setting.set_name("BLOCK");
  setting.mutable_value()->set_integer(128);
  return task;
}

v1::JobStatus FinishedJob() {
  v1::JobStatus job;
  job.set_id(7);
  job.set_state(v1::STATE_DONE);
  job.set_seconds(12.5);
  AddTask(job, "first", 3, 40, 10);
  AddTask(job, "second", 1, 30, 20);
  return job;
}

TEST(JsonTest, KeepsTheContract) {
  const json job = json::parse(JobJson(FinishedJob()));
  EXPECT_EQ(job["format"], 1);
  EXPECT_EQ(job["job"], "7");
  EXPECT_EQ(job["seconds"], 12.5);
  EXPECT_EQ(job["total"]["speedup"], 3.0);
  const json& task = job["tasks"][0];
  EXPECT_EQ(task["name"], "first");
  EXPECT_EQ(task["trials"], 20);
  EXPECT_EQ(task["outcomes"], json::parse(R"({"ok": 18, "memory_fault": 2})"));
  EXPECT_EQ(task["baseline"]["name"], "default");
  EXPECT_EQ(task["baseline"]["time_us"], 40.0);
  EXPECT_EQ(task["best"]["config"], json::parse(R"({"BLOCK": 128})"));
  EXPECT_EQ(task["best"]["time_us"], 10.0);
  EXPECT_FALSE(task.contains("leader"));
}

TEST(JsonTest, AFailedTrialHasNoTime) {
  v1::Trial trial;
  trial.mutable_verdict()->set_outcome(v1::OUTCOME_WRONG_RESULT);
  trial.mutable_verdict()->set_time_us(1);
  const json parsed = json::parse(TrialJson(1, trial));
  EXPECT_EQ(parsed["outcome"], "wrong_result");
  EXPECT_TRUE(parsed.at("time_us").is_null());
  EXPECT_TRUE(parsed.at("config").is_object());
}

TEST(ResultsTest, ShowsEachTaskAndTheWeightedTotal) {
  const std::string text = RenderResults(FinishedJob());
  EXPECT_THAT(text, ContainsRegex("first +3 +20 +40.0 us +10.0 us +4.00x +200 +BLOCK=128\n"));
  EXPECT_THAT(text, HasSubstr("2 memory_fault"));
  EXPECT_THAT(text, ContainsRegex("weighted total +40 +150 us +50.0 us +3.00x +160\n"));
}

TEST(ResultsTest, ALeaderIsNeverShownAsTheBest) {
  for (const v1::State state : {v1::STATE_RUNNING, v1::STATE_FAILED}) {
    v1::JobStatus job = FinishedJob();
    job.mutable_tasks(0)->set_state(state);
    const json parsed = json::parse(JobJson(job));
    EXPECT_TRUE(parsed["tasks"][0].at("best").is_null());
    EXPECT_EQ(parsed["tasks"][0]["leader"]["time_us"], 10.0);
    EXPECT_TRUE(parsed["total"].at("best_us").is_null());
    EXPECT_THAT(RenderResults(job), HasSubstr("not verified: 10.0 us"));
    EXPECT_THAT(RenderResults(job), Not(ContainsRegex("[34].00x")));
  }
}

TEST(ResultsTest, NoControlCharacterReachesATerminal) {
  const std::string name = "a\x1b[2J\r\x07\x7f\u009b\u202e\u202c";
  v1::JobStatus job = FinishedJob();
  job.set_name(name);
  job.set_message(name);
  job.add_skipped()->set_reason(name);
  v1::TaskStatus& task = AddTask(job, name, 1, 2, 1);
  task.add_notes(name);
  task.mutable_device()->set_toolchain(name);
  task.mutable_best()->mutable_config()->mutable_settings(0)->mutable_value()->set_text(name);
  for (const std::string& text : {RenderResults(job), RenderLive(job, 200, 50), JobJson(job)}) {
    for (const char c : text) ASSERT_TRUE(c == '\n' || (c >= ' ' && c < 0x7f)) << text;
  }
  EXPECT_EQ(Printable("größe"), "größe");
}

TEST(ProgressTest, FitsAnyWindow) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    v1::JobStatus job;
    for (size_t count = random() % 40; count > 0; --count) {
      AddTask(job, std::string(random() % 90, 'x') + "é", 1, 2, 1);
    }
    const size_t width = 1 + random() % 120;
    const size_t height = 1 + random() % 30;
    const std::string text = RenderLive(job, width, height);
    ASSERT_LE(std::ranges::count(text, '\n'), height) << text;
    for (const std::string_view line : Lines(text)) ASSERT_LE(Width(line), width) << text;
  }
}

TEST(ProgressTest, KeepsTheTasksThatTakeTheMostTime) {
  v1::JobStatus job = FinishedJob();
  AddTask(job, "heavy", 100, 2, 1);
  const std::string text = RenderLive(job, 80, 4);
  EXPECT_THAT(text, ContainsRegex("heavy .* 1.00 us +2000 +done +2 memory_fault\n"));
  EXPECT_THAT(text, HasSubstr("and 2 more tasks"));
}

TEST(OptionValuesTest, ReadsTimesAndCounts) {
  EXPECT_EQ(ParseDuration("90"), 90);
  EXPECT_EQ(ParseDuration("60s"), 60);
  EXPECT_EQ(ParseDuration("1.5m"), 90);
  EXPECT_EQ(ParseDuration("1h"), 3600);
  EXPECT_EQ(ParseDuration("500ms"), 0.5);
  for (const char* bad : {"", "s", "0", "-1", "5x", "1h30m", "nan", "inf", "1e99"}) {
    EXPECT_THROW(ParseDuration(bad), InputError) << bad;
  }
  EXPECT_EQ(ParseWhole("010", 1), 10);
  for (const char* bad : {"0", "-1", "1.5", "99999999999999999999"}) {
    EXPECT_THROW(ParseWhole(bad, 1), InputError) << bad;
  }
}

TEST(OutputFileTest, ChecksWithoutWritingAndKeepsALink) {
  const TemporaryDirectory folder;
  const fs::path file = folder.path() / "out.json";
  CheckOutput(file);
  EXPECT_TRUE(fs::is_empty(folder.path()));
  EXPECT_THROW(CheckOutput(folder.path()), InputError);
  EXPECT_THROW(CheckOutput(folder.path() / "missing/out.json"), InputError);

  SaveOutput(file, "the first");
  fs::create_symlink(file, folder.path() / "link");
  SaveOutput(folder.path() / "link", "second");
  EXPECT_EQ(ReadFile(file), "second");
}

}  // namespace
}  // namespace tuner
