#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/base/files.h"

namespace tuner {

// What the daemon grants a child, on its command line. A directory includes all that is under it.
struct SandboxRules {
  std::vector<fs::path> readable;
  std::vector<fs::path> writable;
  // For compilers and for runners. Neither can be listed, so only what a lease names is found.
  fs::path sources;
  fs::path blobs;
  uint64_t compiler_memory_bytes = 0;

  std::vector<std::string> ToArguments() const;
  static SandboxRules FromArguments(std::span<char* const> arguments);
};

// The paths that match a shell pattern.
std::vector<fs::path> Glob(const std::string& pattern);

}  // namespace tuner
