#pragma once

#include <optional>
#include <string>

#include "common/rpc/cluster.h"

namespace tuner {

inline constexpr const char* kCredentialVariable = "TUNER_CREDENTIAL";

// A server, and what to show it. A Unix socket takes no credential, and TCP needs one.
struct Endpoint {
  std::string address;
  std::optional<Credential> credential;
};

// Where `tunectl join` keeps a credential of this role: one file for tuner-worker, and one for
// tunectl. Empty if the user has no home.
fs::path SavedCredentialPath(Role role);

// The credential is `credential_file`, or else the one that TUNER_CREDENTIAL names, or else
// `saved_file` if that exists. The address is `server`, or else the credential's, or else empty.
Endpoint FindEndpoint(const std::string& server, const fs::path& credential_file,
                      const fs::path& saved_file);

}  // namespace tuner
