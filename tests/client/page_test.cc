#include "client/page/page.h"

#include <gmock/gmock.h>

#include <random>

namespace tuner {
namespace {

TEST(Page, FindsTheParameterThatMattersAndStaysSmall) {
  v1::JobStatus job;
  job.add_tasks()->set_name("task");
  JobHistory history(job);
  std::mt19937 rng(1);
  v1::Trial trial;
  trial.set_task("task");
  trial.mutable_verdict()->set_outcome(v1::OUTCOME_OK);
  for (const char* name : {"IDLE", "TILE"}) trial.mutable_config()->add_settings()->set_name(name);
  for (int index = 0; index < 20'000; ++index) {
    const int tile = 1 + static_cast<int>(rng() % 4);
    trial.mutable_config()->mutable_settings(0)->mutable_value()->set_integer(index % 1000);
    trial.mutable_config()->mutable_settings(1)->mutable_value()->set_integer(tile);
    trial.mutable_verdict()->set_time_us((100.0 + rng() % 20) / tile);
    trial.set_at_seconds(index);
    history.Add(trial);
  }
  const std::vector<Influence> influences = Influences(history.tasks()[0]);
  ASSERT_EQ(influences.size(), 2);
  EXPECT_EQ(influences[0].parameter, "TILE");
  EXPECT_EQ(influences[0].best_value, "4");
  EXPECT_GT(influences[0].share, 0.95);
  EXPECT_LT(influences[1].share, 0.01);
  EXPECT_LT(RenderPage(job, history, "rerun").size(), 200'000);
}

}  // namespace
}  // namespace tuner
