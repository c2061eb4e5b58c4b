#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>

#include "client/connection.h"
#include "common/base/files.h"

namespace tuner {

// Where results go without --db. Creates nothing.
fs::path DefaultDatabase();

// Finds the server that has a database open, or starts one that exits with its last client.
class LocalServer {
 public:
  explicit LocalServer(const fs::path& database);

  // Returns null if no server answers.
  std::unique_ptr<Connection> TryAttach() const;
  // Any number of commands may race here: one's server wins the lock, and all attach to it.
  std::unique_ptr<Connection> AttachOrStart();

  // Waits for the server that this object started, if any, once nothing is attached to it.
  void AwaitExit();

 private:
  void Start();
  // Returns the wait status if our server has just ended.
  std::optional<int> Reap();
  [[noreturn]] void FailWithLog(int status) const;

  fs::path database_;
  fs::path log_;
  // The log's size when our server started.
  uintmax_t log_start_ = 0;
  std::optional<pid_t> child_;
};

}  // namespace tuner
