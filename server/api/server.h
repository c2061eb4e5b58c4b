#pragma once

#include <string>
#include <vector>

#include "common/base/files.h"

namespace tuner {

struct ServerOptions {
  // Unless one is a Unix socket, it also listens on one in the user's private directory.
  std::vector<std::string> listen;
  std::string metrics_listen;
  // What TCP needs.
  fs::path cluster;
  fs::path database;
  bool local = false;
};

// Serves until a signal, or until a local server's last client has gone. Returns false, having done
// nothing, if another server has the database.
bool Serve(const ServerOptions& options);

}  // namespace tuner
