#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/store/database.h"
#include "tuner/v1/records.pb.h"
#include "tuner/v1/status.pb.h"

namespace tuner {

// Every job, trial and winner. For one thread. Nothing is durable before Commit.
class Store {
 public:
  explicit Store(const fs::path& path);

  void Commit() { database_.Commit(); }
  // For pruning.
  Database& database() { return database_; }

  // `status` has its tasks. Returns the job's id.
  uint64_t AddJob(const v1::JobSpec& spec, v1::JobStatus status);
  // `status` has no tasks.
  void SaveJob(const v1::JobStatus& status, double search_seconds_a_task);
  void SaveTask(uint64_t job, int position, const v1::TaskStatus& status);
  // These throw InputError if there is no such job.
  v1::JobStatus LoadJob(uint64_t job);
  v1::JobSpec LoadSpec(uint64_t job);
  // Ascending.
  std::vector<uint64_t> Jobs();
  std::vector<uint64_t> RunningJobs();

  // The task's search: the one that it has, if that has `key`; otherwise the latest with `key`,
  // unless `fresh`; otherwise a new one.
  int64_t JoinSearch(uint64_t job, int position, const std::string& key, const std::string& family,
                     const v1::Lineage& lineage, bool fresh);
  // The time that jobs other than `job` have spent on it.
  double EarlierSeconds(int64_t search, uint64_t job);
  // As last saved.
  double SearchSecondsATask(uint64_t job);
  struct Relative {
    int64_t search;
    v1::Lineage lineage;
  };
  // The latest searches of a family that have trials to learn from, but for `job`'s own.
  std::vector<Relative> Relatives(const std::string& family, uint64_t job);

  struct StoredTrial {
    int64_t id;
    uint64_t job;
    v1::Trial trial;
  };
  int64_t AddTrial(uint64_t job, int64_t search, const v1::Trial& trial);
  // Replaces a pass by a later failure, and withdraws it if it was a winner.
  void Disqualify(int64_t trial, v1::Outcome outcome, const std::string& detail);
  // The last `limit`, oldest first.
  std::vector<StoredTrial> SearchTrials(int64_t search, int64_t limit);
  // These give the first `limit` with an id above `after`.
  std::vector<StoredTrial> SearchPage(int64_t search, int64_t after, int64_t limit);
  std::vector<StoredTrial> JobTrials(uint64_t job, int64_t after, int64_t limit);

  void SaveWinner(const std::string& identity, uint64_t job, int64_t search,
                  const v1::TaskStatus& task);
  std::optional<v1::TaskStatus> FindWinner(const std::string& identity);
  std::vector<std::pair<uint64_t, v1::TaskStatus>> Winners();

 private:
  Database database_;
};

}  // namespace tuner
