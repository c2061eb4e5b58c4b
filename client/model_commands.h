// `tunectl compile` and `tunectl run`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "client/options.h"

namespace tuner {

// Returns the exit status. `records` is a file or a job's number.
int Compile(const Options& options, const std::optional<std::string>& records);

struct RunOptions {
  enum class Fill { kZeros, kOnes, kRandom };

  std::optional<fs::path> inputs;
  std::optional<Fill> fill;
  bool print_time = false;
  // Each of `repeat` measurements is of `number` runs.
  uint32_t repeat = 10;
  uint32_t number = 1;
  bool end_to_end = false;
  bool profile = false;
  uint32_t print_top = 0;
};

int RunPackage(const Options& options, const RunOptions& run);

}  // namespace tuner
