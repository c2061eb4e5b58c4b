#pragma once

#include <string>

#include "common/base/files.h"

namespace tuner {

struct ServerOptions {
  // Empty: a socket in the user's private directory, named after the database.
  std::string listen;
  fs::path database;
  bool local = false;
};

// Serves until a signal, or until a local server's last client has gone. Returns false, having done
// nothing, if another server has the database.
bool Serve(const ServerOptions& options);

}  // namespace tuner
