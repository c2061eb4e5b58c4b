// The commands that any role may use to reach a server.

#include <sys/stat.h>

#include "client/commands.h"
#include "client/terminal.h"
#include "common/rpc/address.h"
#include "common/rpc/channel.h"

namespace tuner {

int Join(const Options& options) {
  const Location& location = options.location;
  if (!location.database.empty() || !location.credential.empty()) {
    throw InputError("join takes a credential file, and no option but --server");
  }
  Credential credential = Credential::Load(options.input);
  if (!location.server.empty()) credential.address = TcpAddress::Parse(location.server).ToString();
  const fs::path saved = SavedCredentialPath(credential.role);
  if (saved.empty()) throw InputError("neither XDG_CONFIG_HOME nor HOME is set");

  try {
    CheckHealth(Dial({credential.address, credential}));
  } catch (const UnavailableError& error) {
    // A host may be set up before its server is.
    Tell(fmt::format("no server answers at {} yet: {}", credential.address, error.what()));
  }
  umask(077);
  fs::create_directories(saved.parent_path());
  credential.Save(saved);
  Tell(fmt::format("{} now uses {} as \"{}\", with the role {}. To undo this, remove {}",
                   credential.role == Role::kWorker ? "tuner-worker" : "tunectl",
                   credential.address, credential.name, RoleName(credential.role), saved.string()));
  return kExitSuccess;
}

int Health(const Options& options) {
  Location location = options.location;
  if (location.IsDefault()) location.Resolve(SavedCredentialPath(Role::kWorker));
  if (location.remote.address.empty()) {
    const fs::path database = location.IsDefault() ? DefaultDatabase() : location.database;
    if (!fs::exists(database) || LocalServer(database).TryAttach() == nullptr) {
      throw Error("no server has {} open", database.string());
    }
  } else {
    try {
      CheckHealth(Dial(location.remote));
    } catch (const UnavailableError& error) {
      throw Error("no server answers at {}: {}", location.remote.address, error.what());
    }
  }
  Print("SERVING\n");
  return kExitSuccess;
}

}  // namespace tuner
