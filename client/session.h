#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/connection.h"
#include "client/local_server.h"

namespace tuner {

// Where a command finds its server.
struct Location {
  // Sets `remote`, unless there is a database. `saved` is a credential to fall back on.
  void Resolve(const fs::path& saved);
  bool IsDefault() const { return remote.address.empty() && database.empty(); }

  // --server, --credential and --db, which excludes the others.
  std::string server;
  fs::path credential;
  fs::path database;
  // --library, for a worker that a local server starts.
  std::vector<fs::path> libraries;
  // Without an address, the command works locally.
  Endpoint remote;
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

  // As Connection::NeedWorker, with the location's libraries.
  void NeedWorker(const std::string& device) const;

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
