#pragma once

#include <list>
#include <memory>
#include <string>

#include "worker/child/contest.h"

namespace tuner {

// Runs leases on one device, one at a time, and keeps recent problems there between them.
class Runner {
 public:
  Runner(const v1::ChildRequest::Open& request, Descriptor lock_file);

  v1::ChildReply Probe(const v1::ChildRequest::Probe& request);
  v1::ChildReply Run(const v1::ChildRequest::Run& request);
  // Frees what the problems hold on the device.
  void Forget();

 private:
  class DeviceLock;
  struct Resident {
    std::string problem;
    std::unique_ptr<Testbed> testbed;
    bool is_brief;
    bool prepared = false;
  };

  Testbed& FindTestbed(const v1::ChildRequest::Run& request);
  v1::ChildReply Attempt(const v1::ChildRequest::Run& request);
  v1::ChildReply Blame(v1::Outcome outcome, std::string_view detail) const;
  v1::ChildReply Explain(const DeviceError& error) const;

  Watchdog watchdog_;
  Descriptor lock_file_;
  std::unique_ptr<Device> device_;
  std::unique_ptr<Harness> harness_;
  // The most recent first.
  std::list<Resident> residents_;
  std::string last_problem_;
  std::unique_ptr<Contest> contest_;
};

}  // namespace tuner
