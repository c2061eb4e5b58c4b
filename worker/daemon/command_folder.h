#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "worker/daemon/compilers.h"

namespace tuner {

// One configuration of a job's own program, in a directory where it is built and then run as often
// as need be. Its arguments must outlive it.
class CommandFolder {
 public:
  // Fetches the files.
  CommandFolder(const v1::Command& command, Scratch& scratch, const std::atomic<bool>& revoked);

  const v1::Command& command() const { return command_; }

  // Waits for a compiler's turn. Returns why it failed, if it did.
  std::optional<std::string> Build(Compilers& compilers);
  // The caller holds the device.
  Answer Run(const std::string& device, double seconds);

  // Of the last run. Both throw InputError if it did not leave what it should.
  double Microseconds() const;
  std::vector<std::string> Outputs() const;

 private:
  v1::ChildRequest Request(const std::vector<std::string>& words, const std::string& device) const;
  std::string Read(const fs::path& path) const;
  std::string Printed() const;

  const v1::Command& command_;
  Scratch& scratch_;
  const std::atomic<bool>& revoked_;
  TemporaryDirectory directory_;
};

}  // namespace tuner
