#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "tuner/v1/status.pb.h"

namespace tuner {

// What a page needs of a job's trials, gathered as they stream by.
class JobHistory {
 public:
  struct Pass {
    uint64_t number;
    double at_seconds;
    double time_us;
  };
  // The passes with one value of one parameter, by the logarithms of their times.
  struct Level {
    double count = 0;
    double sum = 0;
    double squares = 0;
    double best_us = 0;
  };
  struct Task {
    std::vector<Pass> passes;
    // The few fastest, by time.
    std::multimap<double, std::pair<uint64_t, std::string>> leaders;
    std::map<std::string, std::map<std::string, Level>> parameters;
  };
  // Failures of one outcome whose messages differ only in their numbers.
  struct Failure {
    uint64_t count = 0;
    uint64_t first_number = 0;
    v1::Trial first;
  };

  explicit JobHistory(const v1::JobStatus& job);
  void Add(const v1::Trial& trial);

  // In the job's order.
  const std::vector<Task>& tasks() const { return tasks_; }
  const std::map<v1::Outcome, std::map<std::string, Failure>>& failures() const {
    return failures_;
  }

 private:
  std::map<std::string, size_t> positions_;
  std::vector<Task> tasks_;
  std::map<v1::Outcome, std::map<std::string, Failure>> failures_;
  uint64_t count_ = 0;
};

struct Influence {
  std::string parameter;
  // Of the variance of the logarithm of time, what this parameter alone explains.
  double share;
  std::string best_value;
};

// The most influential first. Parameters that never varied are left out.
std::vector<Influence> Influences(const JobHistory::Task& task);

}  // namespace tuner
