#pragma once

#include <map>
#include <memory>
#include <optional>

#include "common/base/stopwatch.h"
#include "server/dispatch/share.h"
#include "server/dispatch/suspects.h"
#include "server/jobs/job.h"

namespace tuner {

// A running job, with what the fleet has to do with it.
struct ActiveJob {
  bool is_binding() const { return device && job->is_running() && !job->is_bound(); }

  std::unique_ptr<Job> job;
  // What it is bound to, or being bound to.
  std::optional<v1::DeviceInfo> device;
  int leases = 0;
  Share share;
  Suspects suspects;
  // When it was taken up, and when it last had a worker.
  Stopwatch loaded;
  std::optional<Stopwatch> served;
};

using ActiveJobs = std::map<uint64_t, ActiveJob>;

// Null if the ticket's job is not among them.
inline ActiveJob* Find(ActiveJobs& jobs, const v1::Ticket& ticket) {
  const auto found = jobs.find(ticket.job());
  return found == jobs.end() ? nullptr : &found->second;
}

}  // namespace tuner
