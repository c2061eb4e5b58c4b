#pragma once

// A cluster's private certificate authority. Keys and certificates are PEM text.

#include <string>
#include <vector>

namespace tuner {

// 256 random bits, in hexadecimal.
std::string NewToken();

std::string NewPrivateKey();

struct Authority {
  std::string key;
  std::string certificate;
};

Authority NewAuthority();

// For a TLS server that has `key`, and that clients know by these names and IP addresses.
std::string IssueServerCertificate(const Authority& authority, const std::string& key,
                                   const std::vector<std::string>& hosts);

}  // namespace tuner
