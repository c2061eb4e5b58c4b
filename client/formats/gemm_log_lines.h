// Finds the calls in a log, without holding more than a piece of it.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "common/base/files.h"

namespace tuner {

struct LogLine {
  enum class Kind { kBenchCommand, kProfileEntry, kTunableOpRow };
  struct Call {
    Kind kind;
    // In lower case, up to the next call or the line's end.
    std::string_view text;
  };

  size_t number = 0;
  // As the file has it.
  std::string_view text;
  // More than one where processes wrote at once.
  std::vector<Call> calls;
  // The number that `uniq -c` puts first.
  uint64_t count = 1;
  // It starts with the end of some other call.
  bool has_fragment = false;
  // A line feed ends it.
  bool ended = true;
};

// Calls `read` for each line until it returns false. Lines that end with a backslash are joined to
// the next. Throws InputError if the file cannot be read.
void ReadLogLines(const fs::path& path, const std::function<bool(const LogLine&)>& read);

}  // namespace tuner
