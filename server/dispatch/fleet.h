#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "common/base/stopwatch.h"
#include "tuner/v1/records.pb.h"
#include "tuner/v1/worker_service.pb.h"

namespace tuner {

// The server's end of one worker's stream. Neither call waits.
class WorkerLink {
 public:
  enum class Ending { kSilent, kRefused };

  virtual ~WorkerLink() = default;
  virtual void Send(v1::ServerMessage message) = 0;
  virtual void Close(Ending ending, const std::string& reason) = 0;
};

// A lease that belongs to no job, and whoever waits for it.
struct Errand {
  v1::Lease lease;
  std::function<void(const v1::LeaseResult&)> done;
};

// A lease that a worker holds: a job's, or an errand.
struct Granted {
  v1::Ticket ticket;
  std::shared_ptr<Errand> errand;
  std::string device;
  bool revoked = false;
  bool started = false;
  // What its job was charged for it in advance.
  double charged = 0;
};

struct ConnectedWorker {
  struct DeviceLoad {
    int leases = 0;
    // After a decline it rests, for longer each time, until a lease succeeds.
    int declines = 0;
    Clock::time_point rests_until;
  };

  // Whether it can compile for that target.
  bool Compiles(const v1::DeviceProfile& target) const;
  // Whether it has all that a Compile lease needs.
  bool Performs(const v1::Lease& compile) const;
  bool has_room() const { return leases.size() < presence.capacity(); }

  std::shared_ptr<WorkerLink> link;
  v1::Presence presence;
  // As it arrived.
  std::string announced;
  Stopwatch silence;
  std::map<uint64_t, Granted> leases;
  std::map<std::string, DeviceLoad> loads;
  uint64_t completed = 0;
};

// Whether its worker would run a lease on it now.
inline bool IsUsable(const v1::WorkerStatus::Device& device) {
  return device.broken().empty() && device.occupied().empty();
}

// As DeviceInfo.kind.
std::string KindOf(const v1::DeviceProfile& profile, const std::string& toolchain,
                   const google::protobuf::RepeatedPtrField<v1::Library>& libraries);

// The workers that are connected now.
class Fleet {
 public:
  // A job wants all the devices of a group or none, and groups are few.
  using Group = std::tuple<std::string, std::string, std::string, bool>;
  static Group GroupOf(const v1::DeviceInfo& device) {
    return {device.kind(), device.id(), device.offline_compiler(), device.runs_commands()};
  }
  // It may look only at what a device's group determines.
  using Wanted = std::function<bool(const v1::DeviceInfo&)>;

  using Workers = std::map<const WorkerLink*, ConnectedWorker>;

  // Only the next two may add or remove a worker, or change its presence.
  Workers& workers() { return workers_; }
  // Adds the worker if it is new.
  ConnectedWorker& Update(const std::shared_ptr<WorkerLink>& link, const v1::Presence& presence);
  // Empty if it was not connected.
  Workers::node_type Remove(const WorkerLink* link);

  bool HasDevice(const Wanted& wanted) const;
  // Usable or not.
  size_t CountDevices(const Wanted& wanted) const;
  // The one that users would expect: a GPU before a CPU, its own back end before OpenCL, and the
  // model of which there are most, or else the larger.
  std::optional<v1::DeviceInfo> BestDevice(const Wanted& wanted) const;
  // One device for each kind, leaving out OpenCL's view of a card that has its own back end.
  std::vector<v1::DeviceInfo> Kinds(const Wanted& wanted) const;
  // Why each wanted device is unusable, or what the workers have instead.
  std::string ExplainLack(const Wanted& wanted) const;
  bool Compiles(const v1::DeviceProfile& target) const;

  std::vector<v1::WorkerStatus> Describe() const;

 private:
  void Unlist(const ConnectedWorker& worker);

  Workers workers_;
  std::map<Group, std::map<const ConnectedWorker*, const v1::WorkerStatus::Device*>> groups_;
};

}  // namespace tuner
