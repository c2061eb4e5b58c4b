#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "common/base/stopwatch.h"
#include "server/dispatch/feeder.h"

namespace tuner {

// Keeps the running jobs and the connected workers, and gives each result to its job. For one
// thread, which calls Tick several times a second and Commit after each batch of other calls.
class Dispatcher {
 public:
  // Takes up the jobs that were running when the store was last open. `job_ended` is called when
  // one stops running, for any reason.
  Dispatcher(Store& store, BlobStore& blobs, std::function<void()> job_ended);

  const Fleet& fleet() const { return fleet_; }

  // Throws InputError past a limit, or if it tunes for each model and the workers have none.
  uint64_t Submit(v1::JobSpec resolved);
  v1::JobStatus Status(uint64_t job);
  // The same, but abridged while a large job runs: for those who ask several times a second.
  v1::JobStatus Glance(uint64_t job);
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
  void CheckRoom() const;
  void Activate(uint64_t job);
  void ReceivePresence(const std::shared_ptr<WorkerLink>& link, const v1::Presence& presence);
  void ReceiveResult(ConnectedWorker& worker, const v1::LeaseResult& result);
  void Release(ConnectedWorker& worker, const Granted& granted, const v1::LeaseResult& result);

  void AdvanceJobs();
  // For a job that has no worker.
  void Wait(ActiveJob& active);
  std::optional<v1::DeviceInfo> WithLibraries(const ActiveJob& active) const;
  // Returns true if it stopped for lack of time.
  bool BindJobs();
  std::optional<v1::DeviceInfo> ChooseDevice(const Job& job) const;
  void RetireEndedJobs();

  Store& store_;
  BlobStore& blobs_;
  const std::function<void()> job_ended_;

  Fleet fleet_;
  ActiveJobs jobs_;
  Feeder feeder_{fleet_, jobs_};
  // Ended, but with a thread still at work, which nobody should wait for.
  std::vector<std::unique_ptr<Job>> lingering_;
  std::vector<std::pair<std::shared_ptr<WorkerLink>, uint64_t>> unacknowledged_;
  // For jobs that are still being bound, as after a restart.
  std::vector<std::pair<std::shared_ptr<WorkerLink>, v1::LeaseResult>> early_results_;
  Stopwatch since_tick_;
};

}  // namespace tuner
