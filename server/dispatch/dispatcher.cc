#include "server/dispatch/dispatcher.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "common/base/version.h"
#include "common/data/names.h"
#include "server/jobs/abridge.h"
#include "server/jobs/limits.h"
#include "server/jobs/placement.h"

namespace tuner {
namespace {

// A worker speaks every second.
constexpr double kSilenceSeconds = 10;
// How long a job that has lost its workers waits before saying so. They may only be restarting.
constexpr double kGraceSeconds = 4;

// A result that does not answer its ticket would be read out of bounds.
bool IsWellFormed(const v1::Ticket& ticket, const v1::LeaseResult& result) {
  if (result.has_failed()) {
    return result.failed().outcome() > v1::OUTCOME_OK &&
           std::cmp_less(result.failed().entry(), ticket.points_size());
  }
  const auto is_timed = [](const v1::LeaseResult::Passed::Entry& entry) {
    const auto is_time = [](double us) { return us > 0 && std::isfinite(us); };
    return !entry.unsupported().empty() ||
           (!entry.samples_us().empty() && std::ranges::all_of(entry.samples_us(), is_time));
  };
  return result.has_declined() || (result.passed().entries_size() == ticket.points_size() &&
                                   std::ranges::all_of(result.passed().entries(), is_timed));
}

}  // namespace

Dispatcher::Dispatcher(Store& store, BlobStore& blobs, std::function<void()> job_ended)
    : store_(store), blobs_(blobs), job_ended_(std::move(job_ended)) {
  for (const uint64_t id : store.RunningJobs()) {
    Activate(id);
    // Not whichever worker is first back, so that finished results find their tasks.
    ActiveJob& active = jobs_.at(id);
    active.device = active.job->former_device();
    if (active.device) active.served.emplace();
  }
}

void Dispatcher::CheckRoom() const {
  if (jobs_.size() < kMaxRunningJobs) return;
  throw InputError("a server runs at most {} jobs at once; wait for one, or cancel one",
                   kMaxRunningJobs);
}

void Dispatcher::Activate(uint64_t job) {
  jobs_[job].job = std::make_unique<Job>(store_, blobs_, job);
}

uint64_t Dispatcher::Submit(v1::JobSpec resolved) {
  CheckRoom();
  if (resolved.options().each_model()) {
    const Demands demands(resolved);
    const auto suits = [&](const v1::DeviceInfo& device) { return demands.AreMetBy(device); };
    const std::vector<v1::DeviceInfo> kinds = fleet_.Kinds(suits);
    if (kinds.empty()) {
      throw InputError("tuning for each model needs a worker with {}; {}",
                       demands.Describe(nullptr), fleet_.ExplainLack(suits));
    }
    CopyWorkForEach(resolved, kinds);
  }
  const uint64_t id = Job::Create(store_, resolved);
  store_.Commit();
  spdlog::info("job {}: {}, {} tasks", id, resolved.name(), resolved.work_size());
  Activate(id);
  Tick();
  return id;
}

v1::JobStatus Dispatcher::Status(uint64_t job) {
  const auto active = jobs_.find(job);
  return active != jobs_.end() ? active->second.job->status() : store_.LoadJob(job);
}

v1::JobStatus Dispatcher::Glance(uint64_t job) {
  const auto active = jobs_.find(job);
  const bool is_running = active != jobs_.end() && active->second.job->is_running();
  return is_running ? Abridge(active->second.job->status()) : Status(job);
}

void Dispatcher::SetState(uint64_t job, v1::State state) {
  if (state != v1::STATE_RUNNING && state != v1::STATE_PAUSED && state != v1::STATE_CANCELLED) {
    throw InputError("a job can only be paused, cancelled or resumed");
  }
  const v1::State now = Status(job).state();
  if (now == state || (now == v1::STATE_DONE && state != v1::STATE_CANCELLED)) return;
  if (now == v1::STATE_DONE) throw InputError("job {} is already done", job);
  if (now != v1::STATE_RUNNING && state == v1::STATE_PAUSED) return;
  if (state == v1::STATE_RUNNING) CheckRoom();
  if (now != v1::STATE_RUNNING) Activate(job);
  if (state != v1::STATE_RUNNING) jobs_.at(job).job->Stop(state);
  Tick();
}

void Dispatcher::PauseAll() {
  for (auto& [id, active] : jobs_) {
    if (active.job->is_running()) active.job->Stop(v1::STATE_PAUSED);
  }
  RetireEndedJobs();
}

void Dispatcher::Compile(v1::Lease lease, std::function<void(const v1::LeaseResult&)> done) {
  feeder_.Queue(std::make_shared<Errand>(Errand{std::move(lease), std::move(done)}));
  feeder_.FeedAll();
}

void Dispatcher::Receive(const std::shared_ptr<WorkerLink>& link,
                         const v1::WorkerMessage& message) {
  if (message.has_presence()) return ReceivePresence(link, message.presence());
  const auto worker = fleet_.workers().find(link.get());
  if (worker == fleet_.workers().end()) return;
  worker->second.silence = {};
  if (const auto held = worker->second.leases.find(message.started());
      held != worker->second.leases.end()) {
    held->second.started = true;
  }
  if (!message.has_result()) return;
  ReceiveResult(worker->second, message.result());
  feeder_.Feed(worker->second);
  RetireEndedJobs();
}

void Dispatcher::ReceivePresence(const std::shared_ptr<WorkerLink>& link,
                                 const v1::Presence& presence) {
  const v1::WorkerStatus& status = presence.status();
  if (presence.revision() != v1::PROTOCOL_REVISION_CURRENT) {
    return link->Close(WorkerLink::Ending::kRefused,
                       fmt::format("it is release {} and the server is {}, whose leases differ",
                                   status.version(), kVersion));
  }
  const bool is_new = !fleet_.workers().contains(link.get());
  ConnectedWorker& worker = fleet_.Update(link, presence);
  if (is_new) {
    spdlog::info("worker {} connected, with {} devices", status.name(), status.devices_size());
    AdvanceJobs();
  }
  feeder_.Feed(worker);
}

void Dispatcher::Release(ConnectedWorker& worker, const Granted& granted,
                         const v1::LeaseResult& result) {
  ConnectedWorker::DeviceLoad& load = worker.loads[granted.device];
  --load.leases;
  if (granted.revoked) return;
  const v1::WorkerStatus& status = worker.presence.status();
  if (ActiveJob* active = Find(jobs_, granted.ticket)) {
    --active->leases;
    active->share.Settle(granted.charged, result.device_seconds() +
                                              result.compile_seconds() * status.devices_size() /
                                                  std::max(status.compilers(), 1U));
  }
  if (!result.has_declined()) {
    load.declines = 0;
    return;
  }
  spdlog::warn("{} declined a lease: {}", status.name(), result.declined().reason());
  load.rests_until =
      Clock::now() + Seconds(std::min(0.05 * (1 << std::min(load.declines++, 8)), 5.0));
}

void Dispatcher::ReceiveResult(ConnectedWorker& worker, const v1::LeaseResult& result) {
  v1::Ticket ticket;
  ActiveJob* active = ticket.ParseFromString(result.ticket()) ? Find(jobs_, ticket) : nullptr;
  if (active != nullptr && active->is_binding()) {
    early_results_.emplace_back(worker.link, result);
    return;
  }
  unacknowledged_.emplace_back(worker.link, result.lease());
  const auto held = worker.leases.extract(result.lease());
  if (held && held.mapped().errand) return held.mapped().errand->done(result);
  if (held) Release(worker, held.mapped(), result);
  // A lease that lapsed or was revoked was taken back then.
  if (result.has_declined() && (!held || held.mapped().revoked)) return;
  if (active == nullptr) return;

  const std::string ran_on = worker.presence.status().name() + "/" + result.device();
  if (result.declined().broke_device()) {
    active->suspects.BrokeDevice(*active->job, ticket, ran_on, result.declined().reason());
  } else if (IsWellFormed(ticket, result)) {
    worker.completed += !result.has_declined();
    active->job->Record(ticket, result, ran_on);
  } else {
    active->job->Return(ticket);
  }
}

void Dispatcher::Disconnect(const WorkerLink* link) {
  const auto gone = fleet_.Remove(link);
  if (!gone) return;
  spdlog::info("worker {} left, holding {} leases", gone.mapped().presence.status().name(),
               gone.mapped().leases.size());
  for (const auto& [id, granted] : gone.mapped().leases) {
    if (granted.errand) {
      feeder_.Queue(granted.errand);
    } else if (ActiveJob* active = Find(jobs_, granted.ticket);
               active != nullptr && !granted.revoked) {
      --active->leases;
      active->share.Refund(granted.charged);
      if (granted.started) {
        active->suspects.LostWorker(*active->job, granted.ticket,
                                    gone.mapped().presence.status().name() + "/" + granted.device);
      } else {
        active->job->Return(granted.ticket);
      }
    }
  }
}

bool Dispatcher::Tick() {
  // A server that was itself stopped has not been listening.
  const bool was_stopped = std::exchange(since_tick_, {}).seconds() > 1;
  std::vector<std::shared_ptr<WorkerLink>> silent;
  for (auto& [link, worker] : fleet_.workers()) {
    if (was_stopped) worker.silence = {};
    if (worker.silence.seconds() > kSilenceSeconds) silent.push_back(worker.link);
  }
  for (const std::shared_ptr<WorkerLink>& link : silent) {
    link->Close(WorkerLink::Ending::kSilent, "the worker fell silent");
    Disconnect(link.get());
  }
  feeder_.DeclineOrphanedErrands();
  AdvanceJobs();
  const bool is_binding = BindJobs();
  for (const auto& [link, result] : std::exchange(early_results_, {})) {
    // A worker that has left sends them again.
    const auto worker = fleet_.workers().find(link.get());
    if (worker != fleet_.workers().end()) ReceiveResult(worker->second, result);
  }
  const bool is_feeding = feeder_.Tick();
  std::erase_if(lingering_, [](const std::unique_ptr<Job>& job) { return !job->is_busy(); });
  RetireEndedJobs();
  return is_binding || is_feeding;
}

void Dispatcher::AdvanceJobs() {
  for (auto& [id, active] : jobs_) {
    Job& job = *active.job;
    if (!job.is_running()) continue;
    const auto accepts = [&](const v1::DeviceInfo& device) { return job.Accepts(device); };
    const bool has_worker = fleet_.HasDevice(accepts);
    job.Advance(active.leases > 0, fleet_.CountDevices(accepts));
    active.suspects.Review(job);
    if (!job.is_running()) continue;
    if (!has_worker) {
      Wait(active);
      continue;
    }
    active.served.emplace();
    job.set_waiting_for("");
    if (!active.device) active.device = ChooseDevice(job);
  }
}

void Dispatcher::Wait(ActiveJob& active) {
  Job& job = *active.job;
  const double waited = active.served.value_or(active.loaded).seconds();
  const double patience = job.status().options().wait_seconds();
  const bool gives_up = patience > 0 && waited > patience;
  if (active.served && waited <= kGraceSeconds && !gives_up) return;
  if (auto heir = WithLibraries(active)) {
    active = {.job = std::make_unique<Job>(store_, blobs_, job.status().id()),
              .device = std::move(heir)};
    return;
  }
  const auto accepts = [&](const v1::DeviceInfo& device) { return job.Accepts(device); };
  job.set_waiting_for(
      fmt::format("a worker with {}; {}", job.Needs(), fleet_.ExplainLack(accepts)));
  if (gives_up) {
    job.Stop(v1::STATE_FAILED,
             fmt::format("it waited {} s for {}", patience, job.status().waiting_for()));
  }
}

// Its workers may have come back with libraries, as after an upgrade, and so as another kind.
std::optional<v1::DeviceInfo> Dispatcher::WithLibraries(const ActiveJob& active) const {
  const auto& former = active.device;
  if (!former || !former->libraries().empty() || active.leases > 0 || active.job->is_busy() ||
      active.job->status().options().each_model()) {
    return std::nullopt;
  }
  const auto is_heir = [&](const v1::DeviceInfo& device) {
    return !device.libraries().empty() &&
           KindOf(device.profile(), device.toolchain(), {}) == former->kind();
  };
  return fleet_.HasDevice(is_heir) ? fleet_.BestDevice(is_heir) : std::nullopt;
}

bool Dispatcher::BindJobs() {
  // The smallest first, or it would wait behind one of thousands of tasks.
  std::multimap<int, ActiveJob*> unbound;
  for (auto& [id, active] : jobs_) {
    if (active.is_binding()) unbound.emplace(active.job->status().tasks_size(), &active);
  }
  const Clock::time_point deadline = Clock::now() + Seconds(kSliceSeconds);
  for (const auto& [tasks, active] : unbound) {
    if (Clock::now() >= deadline) return true;
    active->job->Bind(*active->device, deadline);
    if (active->is_binding()) return true;
  }
  return false;
}

std::optional<v1::DeviceInfo> Dispatcher::ChooseDevice(const Job& job) const {
  const auto former = job.former_device();
  const auto same = fleet_.BestDevice([&](const v1::DeviceInfo& info) {
    return former && former->kind() == info.kind() && job.Accepts(info);
  });
  return same ? same
              : fleet_.BestDevice([&](const v1::DeviceInfo& info) { return job.Accepts(info); });
}

void Dispatcher::RetireEndedJobs() {
  const auto has_ended = [](const auto& entry) { return !entry.second.job->is_running(); };
  if (std::ranges::none_of(jobs_, has_ended)) return;
  feeder_.RevokeUnwanted();
  for (auto next = jobs_.begin(); next != jobs_.end();) {
    if (!has_ended(*next)) {
      ++next;
      continue;
    }
    if (next->second.job->is_busy()) lingering_.push_back(std::move(next->second.job));
    next = jobs_.erase(next);
  }
  job_ended_();
}

void Dispatcher::Commit() {
  store_.Commit();
  for (const auto& [link, lease] : std::exchange(unacknowledged_, {})) {
    v1::ServerMessage message;
    message.set_acknowledge(lease);
    link->Send(std::move(message));
  }
}

}  // namespace tuner
