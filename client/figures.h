#pragma once

#include <optional>

#include "tuner/v1/status.pb.h"

// What tables and JSON both derive from a status. A figure that is not known is absent.
namespace tuner {

// Whether `best` has won its playoff and been checked again. Otherwise it is only a leader.
bool IsVerified(const v1::TaskStatus& task);
bool IsVerified(const v1::JobStatus& job);

// Of `best`, verified or not.
std::optional<double> Gflops(const v1::TaskStatus& task);
// Of a verified result over its baseline.
std::optional<double> Speedup(const v1::TaskStatus& task);

uint64_t Trials(const v1::JobStatus& job);

// Whether it is a whole model, which the job's other tasks are parts of.
bool IsModel(const v1::TaskStatus& task);

// Of all the input's floating-point operations, those that cannot be tuned.
std::optional<double> SkippedShare(const v1::JobStatus& job);

// Sums over the tasks, by weight, or else a whole model's own times. A sum that would lack a task
// is absent.
struct Total {
  std::optional<double> baseline_us;
  std::optional<double> best_us;
  // Where a library competes: with only its solutions, and with only our own kernels. A task on
  // which one side has no result counts for that side as its baseline.
  std::optional<double> library_us;
  std::optional<double> own_us;
  std::optional<double> speedup;
  std::optional<double> gflops;
};
Total WeightedTotal(const v1::JobStatus& job);

}  // namespace tuner
