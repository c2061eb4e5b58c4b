#pragma once

#include <functional>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "common/base/files.h"

namespace tuner::test {

using Json = nlohmann::json;
using Words = std::vector<std::string>;

struct Result {
  // 128 plus the signal, if one ended it.
  int status;
  std::string out;
  std::string err;

  std::vector<Json> Lines() const;
  // Throws, with the output, unless that is exactly one object.
  Json Object() const;
};

std::ostream& operator<<(std::ostream& stream, const Result& result);

// One of the real programs, running. It is killed on destruction.
class Process {
 public:
  Process(const Words& command, const std::map<std::string, std::string>& environment,
          const fs::path& directory);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  void Signal(int signal) const;
  bool HasEnded();
  Result Wait();
  std::string err() const { return ReadFile(output_.path() / "err"); }

 private:
  TemporaryDirectory output_;
  pid_t pid_;
  std::optional<int> status_;
};

enum class Runtime { kHipDouble, kPocl };

// A directory in which the real programs run, seeing one runtime and no other device of this host.
class Sandbox {
 public:
  explicit Sandbox(Runtime runtime = Runtime::kHipDouble);
  // Waits for a local server to go.
  ~Sandbox();

  const fs::path& path() const { return directory_.path(); }
  // The only part that a worker's children may read and write. It holds the HIP double's state.
  fs::path shared_with_children() const { return path() / "shared"; }
  std::string database() const { return path() / "tuner.db"; }
  std::string address() const { return "unix:" + (path() / "socket").string(); }
  // For programs started later.
  void Set(const std::string& variable, const std::string& value) {
    environment_[variable] = value;
  }
  // Also the way to set the HIP double's state files, such as "broken-0".
  std::string Write(const std::string& name, const std::string& content) const;
  void Remove(const std::string& name) const;

  // `command` starts with the name of one of the project's programs, or with an absolute path.
  std::unique_ptr<Process> Start(Words command) const;
  // These wait until it listens, or has connected.
  std::unique_ptr<Process> StartServer() const;
  std::unique_ptr<Process> StartWorker(const Words& options = {}) const;

  // tunectl on the sandbox's database, which finds a running server or starts its own.
  std::unique_ptr<Process> StartTunectl(const Words& arguments) const;
  Result Tunectl(const Words& arguments) const { return StartTunectl(arguments)->Wait(); }
  // Tries every configuration, unless the options name a policy.
  Result Tune(const std::string& input, const Words& options = {}) const;
  std::string Submit(const std::string& input, const Words& options = {}) const;
  std::vector<Json> Trials(const std::string& job = "1") const;
  // One job's line of `tunectl jobs`.
  Json Job(const std::string& job = "1") const;

 private:
  fs::path Locate(const std::string& name) const;

  TemporaryDirectory directory_;
  std::map<std::string, std::string> environment_;
};

// Polls for up to two minutes, then throws an error that names `what`.
void WaitUntil(const std::string& what, const std::function<bool()>& condition);

std::vector<pid_t> ChildrenOf(pid_t parent);
// False for a zombie.
bool IsAlive(pid_t pid);

std::string Example(const std::string& name);

}  // namespace tuner::test
