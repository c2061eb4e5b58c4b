#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tests/support/sandbox.h"

// Hosts and disks that an unprivileged test can make, and that nothing else on the machine sees.
namespace tuner::test {

// A process that keeps some namespaces alive, and runs commands in them.
class Namespaces {
 public:
  // Whether this user may make them, with the network devices and mounts that are used below.
  static bool AreAllowed();

  // New user, mount and network namespaces.
  explicit Namespaces(const Sandbox& sandbox);
  // A new network namespace, inside `parent`'s others.
  Namespaces(const Sandbox& sandbox, const Namespaces& parent);

  pid_t pid() const { return holder_->pid(); }
  // The command for Sandbox::Start that runs `command` in them.
  Words Enter(const Words& command) const;
  // Throws if the shell script fails.
  void Run(const std::string& script) const;

 private:
  Namespaces(const Sandbox& sandbox, Words unshare);

  const Sandbox& sandbox_;
  std::unique_ptr<Process> holder_;
};

// Hosts on one switch, each with a network of its own.
class Network {
 public:
  Network(const Sandbox& sandbox, int hosts);

  static std::string Address(int host) { return "10.0.0." + std::to_string(host + 1); }
  const Namespaces& host(int index) const { return hosts_.at(index); }

  // The switch drops its packets, and tells neither end.
  void Cut(int host) const;
  void Heal(int host) const;

 private:
  Namespaces switch_;
  std::vector<Namespaces> hosts_;
};

}  // namespace tuner::test
