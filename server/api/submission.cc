#include "server/api/submission.h"

#include <algorithm>

#include "common/base/error.h"
#include "server/graph/model_tasks.h"
#include "server/tasks/work.h"

namespace tuner {

void PrepareJob(v1::JobSpec& job, BlobStore& blobs) {
  if (std::ranges::any_of(job.work(), &v1::Work::has_model)) {
    if (job.work_size() > 1) throw InputError("a job with a model has no other work");
    const v1::Work model = job.work(0);
    job.clear_work();
    for (v1::Work& part : ModelParts(model.model(), blobs)) *job.add_work() = std::move(part);
    *job.add_work() = model;
  }
  ResolveJob(job, blobs);
}

}  // namespace tuner
