#pragma once

// What a job's own program leaves behind, held against what its default configuration left.

#include <optional>
#include <string>
#include <vector>

#include "tuner/v1/command.pb.h"

namespace tuner {

struct CommandReference {
  size_t bytes() const;

  // One for each of the command's outputs.
  std::vector<std::string> outputs;
  // The wall time of its slowest run.
  double seconds = 0;
};

// The part of a file or of the standard output that counts.
std::string SelectOutput(const v1::Command& command, const v1::Command::Output& output,
                         std::string content);

// Why a broken candidate could match this output of the default configuration, if one could.
std::optional<std::string> FindFlaw(const v1::Command::Output& output, const std::string& content);

// The first difference that is beyond the tolerance.
std::optional<std::string> FindMismatch(const v1::Command::Output& output, const std::string& got,
                                        const std::string& expected);

}  // namespace tuner
