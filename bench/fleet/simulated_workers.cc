// Workers that compile and run nothing, each on a connection of its own. They say all that real
// ones do, and make up the times. Runs until it is signalled.

#include <CLI/CLI.hpp>
#include <deque>
#include <list>
#include <mutex>

#include "common/base/stopwatch.h"
#include "common/base/version.h"
#include "common/device/profiles.h"
#include "common/rpc/channel.h"
#include "common/rpc/daemon.h"
#include "tuner/v1/worker_service.grpc.pb.h"

namespace tuner {
namespace {

// As a worker with one device and two compilers asks for.
constexpr int kCapacity = 6;

v1::WorkerMessage Presence(int number) {
  v1::WorkerMessage message;
  v1::Presence& presence = *message.mutable_presence();
  presence.set_revision(v1::PROTOCOL_REVISION_CURRENT);
  presence.set_capacity(kCapacity);
  v1::WorkerStatus& status = *presence.mutable_status();
  status.set_name(fmt::format("simulated-{}", number));
  status.set_version(std::string(kVersion));
  status.set_compilers(2);
  v1::DeviceInfo& device = *status.add_devices()->mutable_info();
  device.set_id("hip:0");
  device.set_toolchain("simulated");
  *device.mutable_profile() = BuiltInProfile("mi300x");
  return message;
}

// Smooth in the parameters, so that a model has something to learn.
v1::WorkerMessage Result(const v1::Lease& lease, double seconds) {
  v1::WorkerMessage message;
  v1::LeaseResult& result = *message.mutable_result();
  result.set_lease(lease.id());
  result.set_ticket(lease.ticket());
  result.set_device(lease.device());
  result.set_device_seconds(seconds);
  result.mutable_resources()->set_registers(64);
  result.mutable_resources()->set_occupancy(0.5);
  for (const v1::Program& program : lease.programs()) {
    double time_us = 10;
    for (const v1::Module::Macro& macro : program.modules(0).macros()) {
      time_us += std::abs(std::atof(macro.body().c_str()) - 5);
    }
    result.mutable_passed()->add_entries()->mutable_samples_us()->Resize(4, time_us);
  }
  return message;
}

class SimulatedWorker final : public grpc::ClientBidiReactor<v1::WorkerMessage, v1::ServerMessage> {
 public:
  SimulatedWorker(const std::shared_ptr<grpc::Channel>& channel, int number, double trial_seconds)
      : stub_(channel), presence_(Presence(number)), trial_seconds_(trial_seconds) {
    context_.set_wait_for_ready(true);
    stub_.async()->Work(&context_, this);
    AddHold();
    StartRead(&incoming_);
    StartCall();
  }

  void Step(Clock::time_point now) {
    const std::lock_guard lock(mutex_);
    if (now >= presence_due_) {
      presence_due_ = now + Seconds(1);
      Send(presence_);
    }
    while (!leases_.empty()) {
      if (!result_due_) {
        result_due_ = now + Seconds(trial_seconds_);
        v1::WorkerMessage started;
        started.set_started(leases_.front().id());
        Send(std::move(started));
      }
      if (now < *result_due_) return;
      Send(Result(leases_.front(), trial_seconds_));
      leases_.pop_front();
      result_due_.reset();
    }
  }

 private:
  void Send(v1::WorkerMessage message) {
    outgoing_.push_back(std::move(message));
    if (outgoing_.size() == 1) StartWrite(&outgoing_.front());
  }

  void OnWriteDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    if (!ok) return;
    outgoing_.pop_front();
    if (!outgoing_.empty()) StartWrite(&outgoing_.front());
  }

  void OnReadDone(bool ok) override {
    const std::lock_guard lock(mutex_);
    if (!ok) return;
    if (incoming_.has_lease()) leases_.push_back(std::move(*incoming_.mutable_lease()));
    StartRead(&incoming_);
  }

  v1::Workers::Stub stub_;
  grpc::ClientContext context_;
  const v1::WorkerMessage presence_;
  const double trial_seconds_;

  // Guards all below.
  std::mutex mutex_;
  v1::ServerMessage incoming_;
  std::deque<v1::WorkerMessage> outgoing_;
  std::deque<v1::Lease> leases_;
  Clock::time_point presence_due_;
  std::optional<Clock::time_point> result_due_;
};

}  // namespace
}  // namespace tuner

int main(int argc, char** argv) {
  std::string server;
  std::string credential;
  int count = 1;
  double trial_seconds = 0;
  CLI::App app("Simulates workers, to load a server.");
  app.add_option("--server", server);
  app.add_option("--credential", credential);
  app.add_option("--count", count);
  app.add_option("--trial-seconds", trial_seconds);
  CLI11_PARSE(app, argc, argv);

  return tuner::RunDaemon(tuner::LogFormat::kText, [&] {
    const tuner::Endpoint endpoint = tuner::FindEndpoint(server, credential, {});
    std::list<tuner::SimulatedWorker> workers;
    while (!tuner::AwaitStopSignal(0.005)) {
      if (const int number = static_cast<int>(workers.size()); number < count) {
        workers.emplace_back(tuner::Dial(endpoint), number, trial_seconds);
      }
      const auto now = tuner::Clock::now();
      for (tuner::SimulatedWorker& worker : workers) worker.Step(now);
    }
    // The streams are still open, and gRPC would call into workers that were destroyed.
    _exit(0);
  });
}
