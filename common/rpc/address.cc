#include "common/rpc/address.h"

#include <arpa/inet.h>
#include <sys/un.h>

#include <algorithm>
#include <charconv>

#include "common/base/error.h"

namespace tuner {

fs::path SocketPath(const std::string& address) {
  const std::string name = address.substr(address.find(':') + 1);
  if (name.empty()) throw InputError("\"{}\" is not of the form unix:PATH", address);
  fs::path path = fs::absolute(name).lexically_normal();
  if (path.native().size() >= sizeof(sockaddr_un::sun_path)) {
    throw InputError("the socket path {} is longer than Linux's limit of {} bytes", path.string(),
                     sizeof(sockaddr_un::sun_path) - 1);
  }
  return path;
}

bool IsIpAddress(const std::string& host) {
  in6_addr bytes{};
  return inet_pton(AF_INET, host.c_str(), &bytes) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &bytes) == 1;
}

void CheckHost(const std::string& host) {
  constexpr size_t kLongestName = 253;
  const bool is_name = !host.empty() && host.size() <= kLongestName &&
                       std::ranges::all_of(host, [](unsigned char c) {
                         return std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_';
                       });
  if (!is_name && !IsIpAddress(host)) {
    throw InputError("\"{}\" is neither a host name nor an IP address", host);
  }
}

TcpAddress TcpAddress::Parse(const std::string& address) {
  const size_t colon = address.rfind(':');
  TcpAddress parsed{.host = address.substr(0, colon)};
  const bool bracketed = parsed.host.starts_with('[') && parsed.host.ends_with(']');
  if (bracketed) parsed.host = parsed.host.substr(1, parsed.host.size() - 2);
  const char* end = address.data() + address.size();
  const auto [stop, error] = std::from_chars(address.data() + (colon + 1), end, parsed.port);
  if (colon == std::string::npos || error != std::errc() || stop != end || parsed.host.empty() ||
      bracketed != (parsed.host.find(':') != std::string::npos)) {
    throw InputError("\"{}\" is not of the form HOST:PORT, [IPV6]:PORT or unix:PATH", address);
  }
  CheckHost(parsed.host);
  return parsed;
}

std::string TcpAddress::ToString() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

}  // namespace tuner
