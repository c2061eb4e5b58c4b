#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/formats/input.h"
#include "client/session.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// The command line. Each command reads the part that it offers.
struct Options {
  Location location;
  bool json = false;
  fs::path output;

  // A command that takes one file has it in `input`, and one that takes a job has it in `inputs`.
  fs::path input;
  std::vector<fs::path> inputs;
  GemmFlags gemm;
  v1::Model model;
  std::optional<v1::Convolution::Layout> layout;
  bool strict = false;

  std::optional<uint64_t> job;
  v1::JobOptions tuning;

  std::string kernel;
  std::string target;
  uint32_t samples = 4;

  std::vector<fs::path> priors;
  uint32_t in_flight = 1;

  bool hangs = false;

  double max_regression = 0.03;
  // Counted from 1, in the order of `tunectl trials`.
  uint64_t trial = 0;

  std::string older_than;
  bool dry_run = false;
};

}  // namespace tuner
