#pragma once

#include <deque>
#include <memory>
#include <set>
#include <span>
#include <utility>

#include "server/dispatch/active_job.h"
#include "server/dispatch/fleet.h"

namespace tuner {

// The longest that binding or feeding goes on while results wait.
inline constexpr double kSliceSeconds = 0.02;

// Grants leases to workers that have room, and revokes those that are no longer wanted.
class Feeder {
 public:
  Feeder(Fleet& fleet, ActiveJobs& jobs);

  // Errands go before every job.
  void Queue(std::shared_ptr<Errand> errand) { errands_.push_back(std::move(errand)); }
  // Those that no connected worker can do.
  void DeclineOrphanedErrands();

  void Feed(ConnectedWorker& worker);
  // These two return true if they stopped for lack of time.
  bool FeedAll();
  bool Tick();
  void RevokeUnwanted();

 private:
  // The groups of devices for which no job has work.
  using Unwanted = std::set<Fleet::Group>;

  bool GrantErrand(ConnectedWorker& worker);
  bool GrantTrial(ConnectedWorker& worker, Unwanted& unwanted);
  std::pair<ActiveJob*, const v1::DeviceInfo*> Match(
      std::span<const v1::DeviceInfo* const> devices);
  void Grant(ConnectedWorker& worker, v1::Lease lease, Granted granted);

  Fleet& fleet_;
  ActiveJobs& jobs_;
  std::deque<std::shared_ptr<Errand>> errands_;
  uint64_t next_lease_;
  // The most that any job has used.
  double pace_ = 0;
  Stopwatch since_revoking_;
  // Spent in Feed since the last tick.
  double fed_seconds_ = 0;
};

}  // namespace tuner
