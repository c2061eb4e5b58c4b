#pragma once

#include <list>
#include <map>
#include <string>

#include "common/base/stopwatch.h"
#include "server/jobs/job.h"

namespace tuner {

// One job's leases that were on a device when it, or its whole worker, was lost. The first loss may
// be chance, so the lease is tried once more. After the second its candidate is recorded as a
// crash, and cannot go on to fell the fleet.
class Suspects {
 public:
  bool Contains(const v1::Ticket& ticket) const;
  // Whether the job should get no leases for now, since the fault may lie in what they all share.
  bool holds_job() const { return !accused_.empty(); }

  void LostWorker(Job& job, const v1::Ticket& ticket, const std::string& ran_on);
  void BrokeDevice(Job& job, const v1::Ticket& ticket, const std::string& ran_on,
                   const std::string& words);

  // Passes sentence where no result has come. A worker that was only cut off delivers one.
  void Review(Job& job);

 private:
  struct Accused {
    v1::Ticket ticket;
    std::string ran_on;
    Stopwatch since;
  };

  // Whether that was its last chance. If not, the lease goes back to the job.
  bool Strike(Job& job, const v1::Ticket& ticket);
  void Convict(Job& job, const v1::Ticket& ticket, const std::string& ran_on,
               const std::string& detail);

  std::map<std::string, int> strikes_;
  std::list<Accused> accused_;
  int convictions_ = 0;
};

}  // namespace tuner
