#include "client/session.h"

#include <sys/stat.h>

#include <boost/algorithm/string/replace.hpp>
#include <cstring>

#include "client/interrupt.h"

namespace tuner {
namespace {

void CreatePrivateFolder(const fs::path& folder) {
  std::error_code shown_by_mkdir;
  fs::create_directories(folder.parent_path(), shown_by_mkdir);
  if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) {
    throw InputError("cannot create {}: {}; name a database with --db", folder.string(),
                     std::strerror(errno));
  }
}

std::string ShellQuoted(const std::string& word) {
  if (word.find_first_of(" \t\n\"'\\$`!*?&;|<>()[]{}#~") == std::string::npos) return word;
  return "'" + boost::replace_all_copy(word, "'", "'\\''") + "'";
}

}  // namespace

void Location::Resolve(const fs::path& saved) {
  if (database.empty()) remote = FindEndpoint(server, credential, saved);
}

Session::Session(Location location, Storage storage) : location_(std::move(location)) {
  if (!location_.remote.address.empty()) {
    connection_ = TryAttach();
    if (connection_ == nullptr) {
      throw InputError("no server answers at {}; start tuner-server there, or {} to work locally",
                       location_.remote.address,
                       location_.remote.credential ? "give --db FILE" : "leave --server out");
    }
    return;
  }

  fs::path database = location_.database;
  if (database.empty() && storage == Storage::kTemporary) {
    database = temporary_.emplace().path() / "tuner.db";
  } else if (database.empty()) {
    database = DefaultDatabase();
    if (storage == Storage::kCreate) CreatePrivateFolder(database.parent_path());
  }
  if (storage == Storage::kServed) {
    if (fs::exists(database)) connection_ = local_server_.emplace(database).TryAttach();
    if (connection_ == nullptr || local()) {
      throw InputError(
          "this needs a running tuner-server, named with --server; to work locally, use tune");
    }
    return;
  }
  if (storage == Storage::kExisting && !fs::exists(database)) {
    throw InputError("there is no database {}", database.string());
  }
  connection_ = local_server_.emplace(database).AttachOrStart();
}

Session::~Session() {
  connection_.reset();
  if (temporary_) local_server_->AwaitExit();
}

void Session::NeedWorker(const std::string& device) const {
  if (!location_.libraries.empty() && !local()) {
    throw InputError("--library is for local use; with a server, give it to tuner-worker");
  }
  connection_->NeedWorker(device, location_.libraries);
}

void Session::Reconnect() {
  if (local() && local_server_) {
    connection_ = local_server_->AttachOrStart();
    return;
  }
  // Someone else runs this server, and one of ours would take its database from it.
  std::unique_ptr<Connection> connection;
  while (!(connection = TryAttach())) Sleep(std::chrono::milliseconds(100));
  connection_ = std::move(connection);
}

std::unique_ptr<Connection> Session::TryAttach() const {
  return local_server_ ? local_server_->TryAttach() : Connection::TryOpen(location_.remote);
}

std::string Session::Command(std::string_view verb, uint64_t job) const {
  std::string command = fmt::format("tunectl {} {}", verb, job);
  if (!location_.server.empty()) command += " --server " + ShellQuoted(location_.server);
  if (!location_.credential.empty())
    command += " --credential " + ShellQuoted(location_.credential);
  if (!location_.database.empty()) command += " --db " + ShellQuoted(location_.database);
  return command;
}

}  // namespace tuner
