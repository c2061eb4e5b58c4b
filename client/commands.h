#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/formats/gemm_list.h"
#include "client/session.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

inline constexpr int kExitSuccess = 0;
inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;

// The command line. Each command reads the part that it offers.
struct Options {
  Location location;
  bool json = false;
  fs::path output;

  fs::path input;
  GemmFlags gemm;
  std::optional<uint64_t> job;
  v1::JobOptions tuning;

  std::string target;
  uint32_t samples = 4;

  std::vector<fs::path> priors;
  uint32_t in_flight = 1;

  bool hangs = false;

  std::string older_than;
  bool dry_run = false;
};

// Each is a command of docs/commands.md, and returns its exit status.
int Tune(const Options& options);
int Submit(const Options& options);
int Watch(const Options& options);
int Resume(const Options& options);
int Cancel(const Options& options);

int ListJobs(const Options& options);
int ListTrials(const Options& options);
int ListBest(const Options& options);
int ListWorkers(const Options& options);

int Join(const Options& options);
int Health(const Options& options);

int Check(const Options& options);
int Doctor(const Options& options);
int Replay(const Options& options);

int Backup(const Options& options);
int Prune(const Options& options);

}  // namespace tuner
