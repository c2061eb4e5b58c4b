#include "worker/sandbox/rules.h"

#include <glob.h>

#include "common/base/error.h"

namespace tuner {

std::vector<std::string> SandboxRules::ToArguments() const {
  std::vector<std::string> arguments = {"sources=" + sources.string(), "blobs=" + blobs.string(),
                                        fmt::format("memory={}", compiler_memory_bytes)};
  for (const fs::path& path : readable) arguments.push_back("read=" + path.string());
  for (const fs::path& path : writable) arguments.push_back("write=" + path.string());
  return arguments;
}

SandboxRules SandboxRules::FromArguments(std::span<char* const> arguments) {
  SandboxRules rules;
  for (const std::string_view argument : arguments) {
    const std::string_view key = argument.substr(0, argument.find('='));
    const std::string value(argument.substr(argument.find('=') + 1));
    if (key == "read") {
      rules.readable.emplace_back(value);
    } else if (key == "write") {
      rules.writable.emplace_back(value);
    } else if (key == "sources") {
      rules.sources = value;
    } else if (key == "blobs") {
      rules.blobs = value;
    } else if (key == "memory") {
      rules.compiler_memory_bytes = std::stoull(value);
    } else {
      throw Error("tuner-child does not know the rule {}", argument);
    }
  }
  return rules;
}

std::vector<fs::path> Glob(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

}  // namespace tuner
