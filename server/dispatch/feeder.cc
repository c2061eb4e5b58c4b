#include "server/dispatch/feeder.h"

#include <algorithm>
#include <random>

namespace tuner {

Feeder::Feeder(Fleet& fleet, ActiveJobs& jobs)
    : fleet_(fleet), jobs_(jobs), next_lease_(uint64_t{std::random_device()()} << 32) {}

void Feeder::DeclineOrphanedErrands() {
  std::erase_if(errands_, [&](const std::shared_ptr<Errand>& errand) {
    const auto is_able = [&](const auto& entry) { return entry.second.Performs(errand->lease); };
    if (std::ranges::any_of(fleet_.workers(), is_able)) return false;
    v1::LeaseResult result;
    result.mutable_declined()->set_reason(fleet_.Compiles(errand->lease.compile().target())
                                              ? "no worker has hipcc or nvcc for it"
                                              : "the worker that could compile it has gone");
    errand->done(result);
    return true;
  });
}

bool Feeder::Tick() {
  // Looking for unwanted leases visits them all, so a larger fleet does it less often.
  constexpr double kRevokingSecondsAWorker = 0.0005;
  if (since_revoking_.seconds() > kRevokingSecondsAWorker * fleet_.workers().size()) {
    RevokeUnwanted();
  }
  fed_seconds_ = 0;
  return FeedAll();
}

void Feeder::RevokeUnwanted() {
  since_revoking_ = {};
  for (auto& [link, worker] : fleet_.workers()) {
    for (auto& [id, granted] : worker.leases) {
      if (granted.errand || granted.revoked) continue;
      ActiveJob* active = Find(jobs_, granted.ticket);
      if (active != nullptr && active->job->Wants(granted.ticket)) continue;
      if (active != nullptr) --active->leases;
      granted.revoked = true;
      v1::ServerMessage message;
      message.set_revoke(id);
      worker.link->Send(std::move(message));
    }
  }
}

bool Feeder::FeedAll() {
  if (jobs_.empty() && errands_.empty()) return false;
  // A lease each in turn, the idlest first, so that a small job spreads over the fleet.
  std::multimap<size_t, ConnectedWorker*> hungry;
  for (auto& [link, worker] : fleet_.workers()) {
    if (worker.has_room()) hungry.emplace(worker.leases.size(), &worker);
  }
  Unwanted unwanted;
  for (const Stopwatch feeding; !hungry.empty();) {
    if (feeding.seconds() > kSliceSeconds) return true;
    ConnectedWorker& worker = *hungry.extract(hungry.begin()).mapped();
    if (GrantErrand(worker) || GrantTrial(worker, unwanted)) {
      hungry.emplace(worker.leases.size(), &worker);
    }
  }
  return false;
}

// A policy can be slow to choose. Past one slice between ticks, feeding is left to the next tick.
void Feeder::Feed(ConnectedWorker& worker) {
  const Stopwatch feeding;
  Unwanted unwanted;
  while (fed_seconds_ + feeding.seconds() < kSliceSeconds &&
         (GrantErrand(worker) || GrantTrial(worker, unwanted))) {
  }
  fed_seconds_ += feeding.seconds();
}

bool Feeder::GrantErrand(ConnectedWorker& worker) {
  if (!worker.has_room()) return false;
  const auto errand = std::ranges::find_if(
      errands_, [&](const auto& next) { return worker.Performs(next->lease); });
  if (errand == errands_.end()) return false;
  Grant(worker, (*errand)->lease, {.errand = *errand});
  errands_.erase(errand);
  return true;
}

// The first in line among the jobs with work for one of `devices`, and the first such device.
std::pair<ActiveJob*, const v1::DeviceInfo*> Feeder::Match(
    std::span<const v1::DeviceInfo* const> devices) {
  const auto rank = [](const ActiveJob& active) {
    return std::pair(-int64_t{active.job->status().options().priority()}, active.share.used());
  };
  std::pair<ActiveJob*, const v1::DeviceInfo*> match;
  for (auto& [id, active] : jobs_) {
    if (active.suspects.holds_job() || (match.first && rank(active) >= rank(*match.first)))
      continue;
    const auto device = std::ranges::find_if(devices, [&job = *active.job](const auto* info) {
      return job.HasWork(info->kind()) && job.Accepts(*info);
    });
    if (device != devices.end()) match = {&active, *device};
  }
  return match;
}

bool Feeder::GrantTrial(ConnectedWorker& worker, Unwanted& unwanted) {
  if (!worker.has_room()) return false;
  std::vector<const v1::DeviceInfo*> devices;
  for (const v1::WorkerStatus::Device& device : worker.presence.status().devices()) {
    const v1::DeviceInfo& info = device.info();
    if (IsUsable(device) && (unwanted.empty() || !unwanted.contains(Fleet::GroupOf(info))) &&
        worker.loads[info.id()].rests_until <= Clock::now()) {
      devices.push_back(&info);
    }
  }
  std::ranges::stable_sort(devices, {},
                           [&](const auto* device) { return worker.loads[device->id()].leases; });

  while (!devices.empty()) {
    const auto [active, device] = Match(devices);
    if (active == nullptr) break;
    std::optional<Offer> offer = active->job->Next(device->kind());
    if (!offer) continue;
    const std::string& id = device->id();
    ++active->leases;
    ++worker.loads[id].leases;
    const double charged = active->share.Charge(pace_);
    offer->lease.set_suspect(active->suspects.Contains(offer->ticket));
    offer->lease.set_device(id);
    offer->lease.set_ticket(offer->ticket.SerializeAsString());
    Grant(worker, std::move(offer->lease),
          {.ticket = std::move(offer->ticket), .device = id, .charged = charged});
    return true;
  }
  for (const v1::DeviceInfo* device : devices) unwanted.insert(Fleet::GroupOf(*device));
  return false;
}

void Feeder::Grant(ConnectedWorker& worker, v1::Lease lease, Granted granted) {
  lease.set_id(++next_lease_);
  worker.leases.emplace(lease.id(), std::move(granted));
  v1::ServerMessage message;
  *message.mutable_lease() = std::move(lease);
  worker.link->Send(std::move(message));
}

}  // namespace tuner
