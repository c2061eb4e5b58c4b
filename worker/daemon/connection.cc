#include "worker/daemon/connection.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <thread>

#include "common/base/stopwatch.h"
#include "common/rpc/blob_client.h"
#include "common/rpc/channel.h"
#include "tuner/v1/worker_service.grpc.pb.h"

namespace tuner {

Uplink::Uplink(const Endpoint& server) : address_(server.address), channel_(Dial(server)) {}

std::string Uplink::Download(const std::string& hash) const { return DownloadBlob(channel_, hash); }

void Uplink::Deliver(v1::LeaseResult result) {
  const std::lock_guard lock(mutex_);
  unsent_.push_back(result.lease());
  unacknowledged_[unsent_.back()] = std::move(result);
  changed_.notify_all();
}

void Uplink::Start(uint64_t lease) {
  std::unique_lock lock(mutex_);
  if (!connected_) return;
  starting_.push_back(lease);
  changed_.notify_all();
  changed_.wait_for(lock, Seconds(0.05), [&] { return std::ranges::count(starting_, lease) == 0; });
}

void Uplink::Announce() {
  const std::lock_guard lock(mutex_);
  presence_due_ = {};
  changed_.notify_all();
}

bool Uplink::delivering() const {
  const std::lock_guard lock(mutex_);
  return connected_ && !unacknowledged_.empty();
}

std::optional<v1::WorkerMessage> Uplink::NextMessage(const Handlers& handlers) {
  v1::WorkerMessage message;
  for (std::unique_lock lock(mutex_); connected_;) {
    if (std::exchange(sending_start_, false)) {
      starting_.pop_front();
      changed_.notify_all();
    }
    // Presence goes first, so that the server hears of a broken device before its declined leases.
    if (Clock::now() >= presence_due_) {
      presence_due_ = Clock::now() + Seconds(1);
      lock.unlock();
      *message.mutable_presence() = handlers.presence();
      return message;
    }
    // After results, so that the lease before it on that device is no longer suspect.
    if (unsent_.empty() && !starting_.empty()) {
      message.set_started(starting_.front());
      sending_start_ = true;
      return message;
    }
    if (unsent_.empty()) {
      changed_.wait_until(lock, Clock::time_point(presence_due_));
      continue;
    }
    const auto result = unacknowledged_.find(unsent_.front());
    unsent_.pop_front();
    if (result == unacknowledged_.end()) continue;
    *message.mutable_result() = result->second;
    return message;
  }
  return std::nullopt;
}

void Uplink::ServeOneStream(const Handlers& handlers) {
  grpc::ClientContext context;
  const auto stream = v1::Workers::Stub(channel_).Work(&context);
  {
    const std::lock_guard lock(mutex_);
    connected_ = true;
    presence_due_ = {};
    unsent_.clear();
    starting_.clear();
    sending_start_ = false;
    for (const auto& [lease, result] : unacknowledged_) unsent_.push_back(lease);
  }
  std::thread writer([&] {
    while (const auto message = NextMessage(handlers)) {
      if (!stream->Write(*message)) return;
    }
  });
  for (v1::ServerMessage message; stream->Read(&message);) {
    if (message.has_lease()) handlers.lease(message.lease());
    if (message.has_revoke()) handlers.revoke(message.revoke());
    if (message.has_acknowledge()) {
      const std::lock_guard lock(mutex_);
      unacknowledged_.erase(message.acknowledge());
    }
  }
  {
    const std::lock_guard lock(mutex_);
    connected_ = false;
    changed_.notify_all();
  }
  writer.join();
  const grpc::Status status = stream->Finish();
  if (status.error_code() == grpc::StatusCode::FAILED_PRECONDITION) {
    throw Error("the server refused this worker: {}", status.error_message());
  }
  if (status.error_code() == grpc::StatusCode::UNAUTHENTICATED ||
      status.error_code() == grpc::StatusCode::PERMISSION_DENIED) {
    CheckStatus(status);
  }
  spdlog::warn("lost the server at {}: {}", address_, status.error_message());
}

void Uplink::AwaitServer() {
  for (bool told = false;; told = true) {
    const bool connected =
        channel_->WaitForConnected(std::chrono::system_clock::now() + std::chrono::seconds(1));
    try {
      // Only a call tells an absent server from one that is not this cluster's.
      return CheckHealth(channel_);
    } catch (const RefusedError&) {
      throw;
    } catch (const Error& error) {
      if (!told) spdlog::warn("no server at {}; waiting for one ({})", address_, error.what());
    }
    if (connected) std::this_thread::sleep_for(Seconds(1));
  }
}

void Uplink::Serve(const Handlers& handlers) {
  while (true) {
    AwaitServer();
    spdlog::info("connected to {}", address_);
    ServeOneStream(handlers);
    std::this_thread::sleep_for(Seconds(0.1));
  }
}

}  // namespace tuner
