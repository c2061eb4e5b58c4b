#include "server/jobs/abridge.h"

#include <utility>

#include "server/jobs/limits.h"

namespace tuner {

v1::JobStatus Abridge(const v1::JobStatus& job) {
  if (std::cmp_less_equal(job.tasks_size(), kMaxOpenSearches)) return job;
  v1::JobStatus brief;
  brief.set_id(job.id());
  brief.set_name(job.name());
  brief.set_state(job.state());
  brief.set_waiting_for(job.waiting_for());
  brief.set_seconds(job.seconds());
  brief.set_created_unix_seconds(job.created_unix_seconds());
  *brief.mutable_options() = job.options();
  for (const v1::TaskStatus& task : job.tasks()) {
    v1::TaskStatus& line = *brief.add_tasks();
    line.set_name(task.name());
    line.set_weight(task.weight());
    line.set_flops(task.flops());
    line.set_state(task.state());
    line.set_trials(task.trials());
    line.set_reused_trials(task.reused_trials());
    if (task.has_baseline()) line.mutable_baseline()->set_time_us(task.baseline().time_us());
    if (task.has_best()) line.mutable_best()->set_time_us(task.best().time_us());
  }
  if (job.tasks(0).has_device()) *brief.mutable_tasks(0)->mutable_device() = job.tasks(0).device();
  return brief;
}

}  // namespace tuner
