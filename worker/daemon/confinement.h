#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/base/files.h"
#include "worker/sandbox/rules.h"

namespace tuner {

struct SandboxOptions {
  bool off = false;
  // What children may use besides the toolkits. A variable may be a shell pattern.
  std::vector<fs::path> readable;
  std::vector<fs::path> writable;
  std::vector<std::string> variables;
  // For each child. 0 gives the defaults.
  uint64_t memory_bytes = 0;
  // Files and directories that no child may see.
  std::vector<fs::path> secrets;
  // Files or folders with the builds of the vendor's libraries that children are to load.
  std::vector<fs::path> libraries;
  // Jobs may run their own programs.
  bool allows_commands = false;
};

// How this worker starts its children, which then confine themselves.
class Confinement {
 public:
  // Throws InputError if a granted path is missing, or holds a secret.
  Confinement(const SandboxOptions& options, const fs::path& sources, const fs::path& blobs);

  const std::vector<std::string>& command() const { return command_; }
  // The same for a child that is to become a job's own program.
  const std::vector<std::string>& command_for_programs() const { return command_for_programs_; }
  // All the variables of a child whose own directory is `scratch`.
  std::map<std::string, std::string> Environment(const fs::path& scratch) const;
  // The daemon kills a child that has more than this resident.
  uint64_t memory_bytes() const { return memory_bytes_; }

  bool allows_commands() const { return allows_commands_; }
  // What children find in this variable. Empty if it is not set.
  std::string Variable(const std::string& name) const;

  // A line for each of the measures that are the daemon's to enforce.
  std::vector<std::string> Describe() const;

 private:
  const bool off_;
  const bool allows_commands_;
  std::map<std::string, std::string> environment_;
  uint64_t memory_bytes_ = UINT64_MAX;
  SandboxRules rules_;
  std::vector<std::string> command_;
  std::vector<std::string> command_for_programs_ = command_;
};

}  // namespace tuner
