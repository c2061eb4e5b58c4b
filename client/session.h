#pragma once

#include <memory>
#include <optional>
#include <string>

#include "client/connection.h"
#include "client/local_server.h"

namespace tuner {

// --server and --db. At most one is set.
struct Location {
  std::string server;
  fs::path database;

  bool IsDefault() const { return server.empty() && database.empty(); }
};

// What a command needs when it has no --server.
enum class Storage {
  kCreate,
  // A database that exists.
  kExisting,
  // One that is thrown away afterwards, unless --db names one.
  kTemporary,
  // One that a server already has open.
  kServed,
};

// A command's link to its server, local or not.
class Session {
 public:
  // Throws InputError if there is no such server or database.
  Session(Location location, Storage storage);
  ~Session();

  Connection* operator->() const { return connection_.get(); }
  bool local() const { return connection_->server().local(); }

  // Replaces a lost connection. Starts a local server again, and waits for any other.
  void Reconnect();

  // The command line that does `verb` to a job on this server.
  std::string Command(std::string_view verb, uint64_t job) const;

 private:
  std::unique_ptr<Connection> TryAttach() const;

  Location location_;
  std::optional<TemporaryDirectory> temporary_;
  std::optional<LocalServer> local_server_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace tuner
