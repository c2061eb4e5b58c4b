#include "worker/daemon/worker.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "common/base/version.h"
#include "worker/daemon/pipeline.h"
#include "worker/daemon/survey.h"

namespace tuner {
namespace {

v1::WorkerStatus DescribeHost(const WorkerOptions& options, const Scratch& scratch) {
  v1::WorkerStatus host = SurveyHost(options.devices, scratch);
  host.set_name(options.name);
  host.set_version(std::string(kVersion));
  host.set_pid(getpid());
  host.set_compilers(options.compilers);
  return host;
}

}  // namespace

Worker::Worker(const WorkerOptions& options)
    : connection_(options.server),
      scratch_([this](const std::string& hash) { return connection_.Download(hash); },
               options.sandbox),
      host_(DescribeHost(options, scratch_)),
      // One for each compiler, one on each device and one ready for it. The rest keep the compilers
      // busy while a playoff or a fault holds up a device.
      capacity_(options.compilers * 3 / 2 + 2 * host_.devices_size() + 2),
      compilers_(scratch_, options.compilers, options.compile_timeout_seconds),
      threads_(capacity_) {
  for (const v1::WorkerStatus::Device& device : host_.devices()) {
    const v1::DeviceInfo& info = device.info();
    stations_.try_emplace(
        info.id(), info,
        Station::Host{.lock_directory = options.lock_directory,
                      .take_busy_gpus = options.take_busy_gpus,
                      .scratch = scratch_,
                      .compilers = compilers_,
                      .floor = floor_,
                      .changed = [this] { connection_.Announce(); },
                      .starting = [this](uint64_t lease) { connection_.Start(lease); }});
    spdlog::info("serving {}: {} ({})", info.id(), info.profile().name(), info.toolchain());
  }
  for (const std::string& line : host_.confinement()) {
    const bool is_missing = line.find("NOT in force") != std::string::npos;
    spdlog::log(is_missing ? spdlog::level::warn : spdlog::level::debug, "sandbox: {}", line);
  }
  if (stations_.empty()) {
    spdlog::info("no device: this worker only compiles");
    for (const std::string& note : host_.notes()) spdlog::info("{}", note);
  }
}

void Worker::Serve() {
  connection_.Serve({.presence = [this] { return Presence(); },
                     .lease = [this](const v1::Lease& lease) { Accept(lease); },
                     .revoke = [this](uint64_t lease) { Revoke(lease); }});
}

v1::Presence Worker::Presence() {
  v1::Presence presence;
  presence.set_revision(v1::PROTOCOL_REVISION_CURRENT);
  presence.set_capacity(draining_ ? 0 : capacity_);
  *presence.mutable_status() = host_;
  for (v1::WorkerStatus::Device& device : *presence.mutable_status()->mutable_devices()) {
    Station& station = stations_.at(device.info().id());
    station.Tick();
    device = station.status();
  }
  return presence;
}

void Worker::Accept(const v1::Lease& lease) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = revoked_.try_emplace(lease.id(), false);
  if (!is_new) return;
  threads_.Post([this, lease, entry = entry] {
    v1::LeaseResult result = Attempt(lease, entry->second);
    result.set_lease(lease.id());
    result.set_ticket(lease.ticket());
    result.set_device(lease.device());
    connection_.Deliver(std::move(result));
    const std::lock_guard lock(mutex_);
    revoked_.erase(entry);
  });
}

v1::LeaseResult Worker::Attempt(const v1::Lease& lease, const std::atomic<bool>& revoked) {
  try {
    Station* station = lease.has_compile() ? nullptr : &stations_.at(lease.device());
    return Perform(lease, revoked, scratch_, compilers_, station);
  } catch (const std::exception& error) {
    spdlog::warn("declined a lease: {}", error.what());
    return Decline(error.what());
  }
}

void Worker::Revoke(uint64_t lease) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = revoked_.find(lease); entry != revoked_.end()) entry->second = true;
}

void Worker::Drain() {
  draining_ = true;
  connection_.Announce();
}

bool Worker::drained() const {
  const std::lock_guard lock(mutex_);
  return draining_ && revoked_.empty() && !connection_.delivering();
}

void Worker::Exit(int status) {
  scratch_.Remove();
  _exit(status);
}

}  // namespace tuner
