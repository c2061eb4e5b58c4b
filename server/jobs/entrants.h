#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/jobs/candidate.h"
#include "server/tasks/task.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// Those of the device's libraries that the job admits, and that may be able to do the work.
std::vector<v1::Library> RivalLibraries(const v1::Work& work, const v1::DeviceInfo& device,
                                        const v1::JobOptions& options);

// Who competes in one task, and what each one's program and name are. The work and the device must
// outlive it.
class Entrants {
 public:
  Entrants(Task task, const v1::Work& work, const v1::DeviceInfo& device,
           const v1::JobOptions& options);

  const Task& task() const { return task_; }
  const v1::Work& work() const { return work_; }
  const std::vector<v1::Library>& libraries() const { return libraries_; }
  bool Has(const std::string& library) const;
  // Whether the job lets our own kernels compete.
  bool admits_own() const { return admits_own_; }

  const std::optional<Candidate>& own_default() const { return own_default_; }
  // For a task that has no space, or that must have a default whoever else competes.
  void set_own_default(Candidate candidate) { own_default_ = std::move(candidate); }
  // What the user would run untuned comes first, then each stand-in for the one before.
  std::vector<Candidate> Defaults() const;

  // Throws InputError.
  v1::Program Build(const Candidate& candidate) const;
  v1::Configuration Describe(const Candidate& candidate) const;
  // Nothing if it does not compete here.
  std::optional<Candidate> Find(const v1::Configuration& configuration) const;

  // The solution that a library's default choice turned out to be. Empty until that is known.
  std::string Resolved(const std::string& library) const;
  void Resolve(const std::string& library, const std::string& solution);

 private:
  Task task_;
  const v1::Work& work_;
  const v1::DeviceInfo& device_;
  const bool admits_own_;
  const std::vector<v1::Library> libraries_;
  std::optional<Candidate> own_default_;
  std::map<std::string, std::string> resolved_;
};

}  // namespace tuner
