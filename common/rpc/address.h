#pragma once

#include <cstdint>
#include <string>

#include "common/base/files.h"

namespace tuner {

inline bool IsUnixAddress(const std::string& address) { return address.starts_with("unix:"); }

// The socket that "unix:PATH" names. Throws InputError.
fs::path SocketPath(const std::string& address);

bool IsIpAddress(const std::string& host);

// Throws InputError unless `host` is a DNS name or an IP address without brackets.
void CheckHost(const std::string& host);

struct TcpAddress {
  // From "HOST:PORT" or "[IPV6]:PORT". Throws InputError.
  static TcpAddress Parse(const std::string& address);
  std::string ToString() const;

  std::string host;
  uint16_t port = 0;
};

}  // namespace tuner
