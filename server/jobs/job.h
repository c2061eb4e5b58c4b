#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/base/stopwatch.h"
#include "server/jobs/task_run.h"
#include "server/store/blob_store.h"

namespace tuner {

// A running job: it shares one budget among its tasks, each on one kind of device. It knows nothing
// of workers. For one thread.
class Job {
 public:
  // Stores a resolved job, and returns its id.
  static uint64_t Create(Store& store, const v1::JobSpec& spec);

  // Loads a stored job as running, and with no device yet.
  Job(Store& store, BlobStore& blobs, uint64_t id);

  const v1::JobStatus& status() const { return status_; }
  bool is_running() const { return status_.state() == v1::STATE_RUNNING; }

  // Whether it could be bound to `device`, or has work left for its kind.
  bool Accepts(const v1::DeviceInfo& device) const;
  // What it needs, in words.
  std::string Needs() const;
  // The device that it ran on before it was loaded.
  std::optional<v1::DeviceInfo> former_device() const;
  bool is_bound() const { return !slots_.empty(); }
  // `device` is for the work that names none of its own.
  void Bind(const v1::DeviceInfo& device);

  // The next thing to do on that kind of device, or nothing for now.
  std::optional<Offer> Next(const std::string& kind);
  bool Wants(const v1::Ticket& ticket) const;
  void Return(const v1::Ticket& ticket);
  void Record(const v1::Ticket& ticket, const v1::LeaseResult& result, const std::string& ran_on);

  // Takes account of the time since the last call. Only time with leases out spends the budget.
  void Advance(bool is_served);
  void set_waiting_for(const std::string& text) { status_.set_waiting_for(text); }
  void Stop(v1::State state, const std::string& message = "");

 private:
  TaskRun* TaskOf(const v1::Ticket& ticket) const;
  void Introduce();
  void ShareResults(const TaskRun& task);
  void Settle();
  void EndSearchesInTurn(double seconds_left);
  void Save();

  Store& store_;
  BlobStore& blobs_;
  const v1::JobSpec spec_;
  v1::JobStatus status_;

  // By position. Null where the work does not fit the device.
  std::vector<std::unique_ptr<TaskRun>> slots_;
  std::vector<TaskRun*> tasks_;
  std::map<std::string, std::vector<TaskRun*>> by_kind_;
  // For each task, those that learn from it.
  std::multimap<const TaskRun*, TaskRun*> pupils_;

  Stopwatch since_advance_;
  double own_search_seconds_ = 0;
  double earlier_search_seconds_ = 0;
  double unsaved_seconds_ = 0;
  bool budget_spent_ = false;
};

}  // namespace tuner
