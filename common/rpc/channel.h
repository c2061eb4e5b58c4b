#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/support/status.h>

#include <memory>
#include <string>

#include "common/base/error.h"
#include "common/base/files.h"

namespace tuner {

// The largest message that any of the programs sends or takes.
inline constexpr int kMaxMessageBytes = 64 << 20;

// The server cannot be reached, or went away during a call.
class UnavailableError : public Error {
 public:
  using Error::Error;
};

// The socket that "unix:PATH" names. Throws InputError for any other address: submitting a kernel
// is running code on the workers, and there are no credentials to protect a TCP port.
fs::path SocketPath(const std::string& address);

// Connects lazily, and reconnects promptly.
std::shared_ptr<grpc::Channel> Dial(const std::string& address);

// Throws unless `status` is OK: InputError, UnavailableError or Error, with the server's message.
void CheckStatus(const grpc::Status& status);

// The server that has `database` open holds a lock on this file, and writes its address in it.
fs::path DatabaseLockPath(const fs::path& database);

}  // namespace tuner
