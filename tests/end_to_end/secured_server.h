#pragma once

#include <fmt/format.h>

#include "common/base/error.h"
#include "tests/support/sandbox.h"

namespace tuner::test {

// A server that listens on the sandbox's socket and on a free loopback port, with its cluster in
// the folder "cluster". It has the three usual credentials, and "admin".
class SecuredServer {
 public:
  explicit SecuredServer(const Sandbox& sandbox, const Words& options = {}) : sandbox_(sandbox) {
    // The port is known only once the server runs, and nothing dials this one.
    Cluster({"init", "--address", "127.0.0.1:1"});
    Start("127.0.0.1:0", options);
    address_ = Announced("listening on ");
    Cluster({"init", "--address", address_});
    Cluster({"invite", "admin", "--role", "admin"});
  }

  const std::string& address() const { return address_; }
  Process& process() { return *process_; }
  void Restart() { Start(address_, {}); }

  // The address that follows `words` in the log.
  std::string Announced(const std::string& words) const {
    const std::string log = process_->err();
    const size_t start = log.find(words) + words.size();
    return log.substr(start, log.find_first_not_of("0123456789.:", start) - start);
  }

  std::string CredentialFile(const std::string& name) const {
    return sandbox_.path() / "cluster" / (name + ".credential");
  }

  // `tunectl cluster`, with the folder filled in. Throws if it fails.
  std::string Cluster(Words arguments) const {
    arguments.insert(arguments.begin() + 1, "cluster");
    arguments.insert(arguments.begin(), {"tunectl", "cluster"});
    const Result result = sandbox_.Start(arguments)->Wait();
    if (result.status != 0) throw Error("{}", result.err);
    return result.out;
  }

  std::unique_ptr<Process> StartAs(const std::string& name, Words command) const {
    command.insert(command.end(), {"--credential", CredentialFile(name)});
    return sandbox_.Start(command);
  }

  Result Tunectl(const std::string& name, Words arguments) const {
    arguments.insert(arguments.begin(), "tunectl");
    return StartAs(name, arguments)->Wait();
  }

  void AwaitWorkers(size_t count) const {
    WaitUntil(fmt::format("{} workers", count), [&] {
      return sandbox_.Tunectl({"workers", "--json"}).Lines().size() == count;
    });
  }

 private:
  void Start(const std::string& address, Words command) {
    process_.reset();
    command.insert(command.begin(),
                   {"tuner-server", "--db", sandbox_.database(), "--cluster", "cluster", "--listen",
                    address, "--listen", sandbox_.address()});
    process_ = sandbox_.Start(command);
    WaitUntil("the server to listen", [&] {
      if (process_->HasEnded()) throw Error("the server ended: {}", process_->err());
      return process_->err().find("listening on") != std::string::npos;
    });
  }

  const Sandbox& sandbox_;
  std::unique_ptr<Process> process_;
  std::string address_;
};

inline void AwaitLog(const Process& process, const std::string& words) {
  WaitUntil(fmt::format("\"{}\" in a log", words),
            [&] { return process.err().find(words) != std::string::npos; });
}

}  // namespace tuner::test
