#pragma once

#include <optional>
#include <string>

#include "common/base/stopwatch.h"
#include "server/jobs/docket.h"
#include "server/jobs/placement.h"

namespace tuner {

// A running job: it shares one budget among its tasks, each on one kind of device. It knows nothing
// of workers. For one thread.
class Job {
 public:
  // Stores a resolved job, and returns its id. Throws InputError if it asks for too many trials, or
  // a prior is malformed.
  static uint64_t Create(Store& store, const v1::JobSpec& spec);

  // Loads a stored job as running, and with no device yet.
  Job(Store& store, BlobStore& blobs, uint64_t id);

  const v1::JobStatus& status() const { return status_; }
  bool is_running() const { return status_.state() == v1::STATE_RUNNING; }
  // Whether destroying it would wait for another thread.
  bool is_busy() const { return docket_.is_busy(); }

  // Whether it could be bound to `device`, or has work left for its kind.
  bool Accepts(const v1::DeviceInfo& device) const;
  // What it needs, in words.
  std::string Needs() const;
  // The device that it ran on before it was loaded.
  std::optional<v1::DeviceInfo> former_device() const;
  // Whether its first tasks are made, and it can offer work.
  bool is_bound() const { return is_bound_; }
  // `device` is for the work that names none of its own. Many tasks or trials take seconds to load,
  // so it may stop at `deadline`, unbound, and go on at the next call with that device.
  void Bind(const v1::DeviceInfo& device, Clock::time_point deadline = Clock::time_point::max());

  // False if Next would have nothing. It is so after Next has had nothing, until the job changes.
  bool HasWork(const std::string& kind) const;
  // The next thing to do on that kind of device, or nothing for now.
  std::optional<Offer> Next(const std::string& kind);
  bool Wants(const v1::Ticket& ticket) const;
  void Return(const v1::Ticket& ticket);
  void Record(const v1::Ticket& ticket, const v1::LeaseResult& result, const std::string& ran_on);

  // Takes account of the time since the last call, and opens tasks whose turn has come. Only time
  // with leases out, or in putting a model together, spends the budget. `devices` is how many could
  // serve it.
  void Advance(bool is_served, size_t devices = 1);
  void set_waiting_for(const std::string& text) { status_.set_waiting_for(text); }
  void Stop(v1::State state, const std::string& message = "");

 private:
  // False if it stopped for lack of time.
  bool Load(Clock::time_point deadline);
  bool IsOutOfBudget() const;
  void Settle();
  void EndSearchesInTurn();
  void Save();

  Store& store_;
  // It holds the built-in sources that the tasks name.
  BlobStore blobs_;
  v1::JobSpec spec_;
  const Demands demands_;
  v1::JobStatus status_;
  JobBudget budget_;
  Docket docket_;
  v1::DeviceInfo device_;
  bool is_bound_ = false;

  Stopwatch since_advance_;
  double unsaved_seconds_ = 0;
  bool budget_spent_ = false;
};

}  // namespace tuner
