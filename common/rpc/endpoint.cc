#include "common/rpc/endpoint.h"

#include "common/base/error.h"
#include "common/rpc/address.h"

namespace tuner {
namespace {

fs::path PathFromEnvironment(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

}  // namespace

fs::path SavedCredentialPath(Role role) {
  fs::path folder = PathFromEnvironment("XDG_CONFIG_HOME");
  // The XDG specification says to ignore a relative path.
  if (!folder.is_absolute()) folder = PathFromEnvironment("HOME") / ".config";
  if (!folder.is_absolute()) return {};
  return folder / "tuner" / (role == Role::kWorker ? "worker.credential" : "tunectl.credential");
}

Endpoint FindEndpoint(const std::string& server, const fs::path& credential_file,
                      const fs::path& saved_file) {
  if (IsUnixAddress(server)) return {.address = server};
  if (!server.empty()) TcpAddress::Parse(server);

  fs::path file = credential_file;
  if (file.empty()) file = PathFromEnvironment(kCredentialVariable);
  if (std::error_code no_home; file.empty() && fs::exists(saved_file, no_home)) file = saved_file;
  if (file.empty() && server.empty()) return {};
  if (file.empty()) {
    throw InputError(
        "{} is a TCP address, which needs a credential: give --credential FILE, or run \"tunectl "
        "join FILE\" once",
        server);
  }
  const Credential credential = Credential::Load(file);
  return {.address = server.empty() ? credential.address : server, .credential = credential};
}

}  // namespace tuner
