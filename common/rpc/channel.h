#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/support/status.h>

#include <memory>
#include <string>

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/rpc/endpoint.h"

namespace tuner {

// The largest message that any of the programs sends or takes.
inline constexpr int kMaxMessageBytes = 64 << 20;

// Over TCP each end pings the other, and so notices a partition within the sum of these.
inline constexpr int kPingIntervalMs = 4000;
inline constexpr int kPingTimeoutMs = 8000;

// The server cannot be reached, or went away during a call.
class UnavailableError : public Error {
 public:
  using Error::Error;
};

// One end does not accept the other, and trying again will not help.
class RefusedError : public Error {
 public:
  using Error::Error;
};

// Connects lazily, and reconnects promptly.
std::shared_ptr<grpc::Channel> Dial(const Endpoint& server);

// Throws unless `status` is OK: InputError, UnavailableError, RefusedError or Error.
void CheckStatus(const grpc::Status& status);

// Makes gRPC's standard health check. Throws as CheckStatus does, within a few seconds.
void CheckHealth(const std::shared_ptr<grpc::Channel>& channel);

// The server that has `database` open holds a lock on this file, and writes its address in it.
fs::path DatabaseLockPath(const fs::path& database);

}  // namespace tuner
