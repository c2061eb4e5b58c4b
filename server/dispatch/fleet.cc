#include "server/dispatch/fleet.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "common/base/hash.h"

namespace tuner {

bool ConnectedWorker::Compiles(const v1::DeviceProfile& target) const {
  const v1::WorkerStatus& status = presence.status();
  if (target.backend() != v1::BACKEND_OPENCL) {
    return std::ranges::count(status.compiles_for(), target.backend()) > 0;
  }
  return std::ranges::any_of(status.devices(), [&](const v1::WorkerStatus::Device& device) {
    return device.info().profile().SerializeAsString() == target.SerializeAsString();
  });
}

bool ConnectedWorker::Performs(const v1::Lease& compile) const {
  const v1::DeviceProfile& target = compile.compile().target();
  const auto is_offline = [](const v1::Program& program) {
    return std::ranges::any_of(program.modules(), [](auto& one) { return one.source().offline(); });
  };
  // Only devices say whether there is a hipcc or an nvcc. A worker with none finds out by trying.
  const auto lacks_compiler = [&](const v1::WorkerStatus::Device& device) {
    return device.info().profile().backend() == target.backend() &&
           device.info().offline_compiler().empty();
  };
  return Compiles(target) && (std::ranges::none_of(compile.programs(), is_offline) ||
                              std::ranges::none_of(presence.status().devices(), lacks_compiler));
}

std::string KindOf(const v1::DeviceProfile& profile, const std::string& toolchain,
                   const google::protobuf::RepeatedPtrField<v1::Library>& libraries) {
  std::string facts = profile.SerializeAsString() + toolchain;
  for (const v1::Library& library : libraries) facts += library.SerializeAsString();
  return Hash(facts).substr(0, 16);
}

ConnectedWorker& Fleet::Update(const std::shared_ptr<WorkerLink>& link,
                               const v1::Presence& presence) {
  ConnectedWorker& worker = workers_[link.get()];
  worker.link = link;
  worker.silence = {};
  std::string announced = presence.SerializeAsString();
  if (announced == worker.announced) return worker;
  worker.announced = std::move(announced);

  const v1::WorkerStatus& status = presence.status();
  const auto& before = worker.presence.status().devices();
  for (int i = 0; i < status.devices_size(); ++i) {
    const v1::WorkerStatus::Device& device = status.devices(i);
    if (!device.broken().empty() && (i >= before.size() || before[i].broken().empty())) {
      spdlog::error("{}/{} is broken: {}", status.name(), device.info().id(), device.broken());
    }
  }
  Unlist(worker);
  worker.presence = presence;
  for (v1::WorkerStatus::Device& device : *worker.presence.mutable_status()->mutable_devices()) {
    v1::DeviceInfo& info = *device.mutable_info();
    info.set_kind(KindOf(info.profile(), info.toolchain(), info.libraries()));
    groups_[GroupOf(info)][&worker] = &device;
  }
  return worker;
}

Fleet::Workers::node_type Fleet::Remove(const WorkerLink* link) {
  Workers::node_type gone = workers_.extract(link);
  if (gone) Unlist(gone.mapped());
  return gone;
}

void Fleet::Unlist(const ConnectedWorker& worker) {
  for (const v1::WorkerStatus::Device& device : worker.presence.status().devices()) {
    const Group key = GroupOf(device.info());
    groups_[key].erase(&worker);
    if (groups_[key].empty()) groups_.erase(key);
  }
}

bool Fleet::HasDevice(const Wanted& wanted) const {
  return std::ranges::any_of(groups_, [&](const auto& group) {
    const auto& members = group.second;
    return wanted(members.begin()->second->info()) &&
           std::ranges::any_of(members, [](const auto& one) { return IsUsable(*one.second); });
  });
}

size_t Fleet::CountDevices(const Wanted& wanted) const {
  size_t count = 0;
  for (const auto& [group, members] : groups_) {
    if (wanted(members.begin()->second->info())) count += members.size();
  }
  return count;
}

std::optional<v1::DeviceInfo> Fleet::BestDevice(const Wanted& wanted) const {
  std::optional<v1::DeviceInfo> best;
  std::tuple<bool, bool, int, uint32_t, int> best_rank;
  std::map<std::string, int> cards;
  for (const auto& [link, worker] : workers_) {
    for (const v1::WorkerStatus::Device& device : worker.presence.status().devices()) {
      const v1::DeviceInfo& info = device.info();
      if (!IsUsable(device) || worker.presence.capacity() == 0 || !wanted(info)) continue;
      const v1::DeviceProfile& profile = info.profile();
      const std::tuple rank(!profile.is_cpu(), profile.backend() != v1::BACKEND_OPENCL,
                            ++cards[info.kind()], profile.compute_units(), info.libraries_size());
      if (!best || rank > best_rank) std::tie(best, best_rank) = std::pair(info, rank);
    }
  }
  return best;
}

std::vector<v1::DeviceInfo> Fleet::Kinds(const Wanted& wanted) const {
  std::map<std::string, v1::DeviceInfo> kinds;
  for (const auto& [link, worker] : workers_) {
    std::set<std::string> cards;
    // A worker lists its OpenCL devices last.
    for (const v1::WorkerStatus::Device& device : worker.presence.status().devices()) {
      const v1::DeviceInfo& info = device.info();
      if (device.broken().empty() && wanted(info) && cards.insert(info.physical_id()).second) {
        kinds.emplace(info.profile().name() + info.kind(), info);
      }
    }
  }
  std::vector<v1::DeviceInfo> devices;
  devices.reserve(kinds.size());
  for (auto& [name, device] : kinds) devices.push_back(std::move(device));
  return devices;
}

std::string Fleet::ExplainLack(const Wanted& wanted) const {
  constexpr size_t kMostFacts = 8;
  std::set<std::string> broken;
  std::set<std::string> others;
  for (const auto& [key, members] : groups_) {
    const v1::DeviceInfo& info = members.begin()->second->info();
    if (wanted(info)) {
      for (const auto& [worker, device] : members) {
        if (broken.size() == kMostFacts) break;
        broken.insert(fmt::format(
            "{}/{} is {}", worker->presence.status().name(), info.id(),
            device->broken().empty() ? device->occupied() : "broken: " + device->broken()));
      }
    } else if (others.size() < kMostFacts) {
      others.insert(fmt::format("{} ({}, {})", info.id(), info.profile().name(), info.toolchain()));
    }
  }
  if (!broken.empty()) return fmt::format("{}", fmt::join(broken, "; "));
  if (!others.empty()) return fmt::format("the workers have only {}", fmt::join(others, ", "));
  return workers_.empty() ? "no worker is connected"
                          : "no worker has a device, and `tunectl doctor` says why";
}

bool Fleet::Compiles(const v1::DeviceProfile& target) const {
  return std::ranges::any_of(workers_,
                             [&](const auto& entry) { return entry.second.Compiles(target); });
}

std::vector<v1::WorkerStatus> Fleet::Describe() const {
  std::vector<v1::WorkerStatus> statuses;
  for (const auto& [link, worker] : workers_) {
    v1::WorkerStatus& status = statuses.emplace_back(worker.presence.status());
    status.set_leases(worker.leases.size());
    status.set_completed(worker.completed);
  }
  std::ranges::sort(statuses, {},
                    [](const auto& status) { return std::pair(status.name(), status.pid()); });
  return statuses;
}

}  // namespace tuner
