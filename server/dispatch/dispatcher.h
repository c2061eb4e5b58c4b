#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "common/base/stopwatch.h"
#include "server/dispatch/fleet.h"
#include "server/dispatch/share.h"
#include "server/dispatch/suspects.h"
#include "server/jobs/job.h"

namespace tuner {

// Matches running jobs with connected workers. For one thread, which calls Tick several times a
// second and Commit after each batch of other calls.
class Dispatcher {
 public:
  // Takes up the jobs that were running when the store was last open. `job_ended` is called when
  // one stops running, for any reason.
  Dispatcher(Store& store, BlobStore& blobs, std::function<void()> job_ended);

  const Fleet& fleet() const { return fleet_; }

  // Throws InputError past a limit, or if it tunes for each model and the workers have none.
  uint64_t Submit(v1::JobSpec resolved);
  v1::JobStatus Status(uint64_t job);
  // Throws InputError for a change that makes no sense.
  void SetState(uint64_t job, v1::State state);
  void PauseAll();

  // Has any able worker perform a Compile lease. It is declined if there is none.
  void Compile(v1::Lease lease, std::function<void(const v1::LeaseResult&)> done);

  void Receive(const std::shared_ptr<WorkerLink>& link, const v1::WorkerMessage& message);
  void Disconnect(const WorkerLink* link);

  // Returns true if it left work undone, so as not to keep other calls waiting, and should be
  // called again soon.
  bool Tick();
  // Makes the changes so far durable, and only then acknowledges their results.
  void Commit();

 private:
  struct ActiveJob {
    bool is_binding() const { return device && job->is_running() && !job->is_bound(); }

    std::unique_ptr<Job> job;
    // What it is bound to, or being bound to.
    std::optional<v1::DeviceInfo> device;
    int leases = 0;
    Share share;
    Suspects suspects;
    // When it last had a worker.
    std::optional<Stopwatch> served;
  };

  // The kinds and ids of devices for which no job has work.
  using Unwanted = std::set<std::pair<std::string_view, std::string_view>>;

  void CheckRoom() const;
  void Activate(uint64_t job);
  void ReceivePresence(const std::shared_ptr<WorkerLink>& link, const v1::Presence& presence);
  void ReceiveResult(ConnectedWorker& worker, const v1::LeaseResult& result);
  void Release(ConnectedWorker& worker, const Granted& granted, const v1::LeaseResult& result);
  ActiveJob* Find(const v1::Ticket& ticket);

  void AdvanceJobs();
  // These two return true if they stopped for lack of time.
  bool BindJobs();
  bool FeedAll();
  std::optional<v1::DeviceInfo> ChooseDevice(const Job& job) const;
  void RevokeUnwanted();
  void RetireEndedJobs();
  void Feed(ConnectedWorker& worker);
  bool GrantErrand(ConnectedWorker& worker);
  bool GrantTrial(ConnectedWorker& worker, Unwanted& unwanted);
  std::pair<ActiveJob*, const v1::DeviceInfo*> Match(
      std::span<const v1::DeviceInfo* const> devices);
  void Grant(ConnectedWorker& worker, v1::Lease lease, Granted granted);

  Store& store_;
  BlobStore& blobs_;
  const std::function<void()> job_ended_;

  Fleet fleet_;
  std::map<uint64_t, ActiveJob> jobs_;
  std::deque<std::shared_ptr<Errand>> errands_;
  std::vector<std::pair<std::shared_ptr<WorkerLink>, uint64_t>> unacknowledged_;
  // For jobs that are still being bound, as after a restart.
  std::vector<std::pair<std::shared_ptr<WorkerLink>, v1::LeaseResult>> early_results_;
  uint64_t next_lease_;
  // The most that any job has used.
  double pace_ = 0;
  Stopwatch since_tick_;
  Stopwatch since_revoking_;
  // Spent in Feed since the last tick.
  double fed_seconds_ = 0;
};

}  // namespace tuner
