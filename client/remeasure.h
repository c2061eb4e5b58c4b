// Measuring known configurations again.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "client/formats/input.h"
#include "client/session.h"

namespace tuner {

struct Remeasured {
  v1::JobStatus job;
  std::vector<v1::Trial> trials;

  // How `config` fared in the task at `position`, with the playoff's time if it has one. Nothing if
  // it did not run.
  std::optional<v1::Verdict> VerdictOf(int position, const v1::Configuration& config) const;
};

// Runs a job whose work lists its `only` configurations, as `first` was tuned with `options`: on
// that model of device, and timed alike. `device` may narrow it to one of a worker's.
Remeasured Remeasure(Session& session, Input input, const v1::JobOptions& options,
                     const v1::TaskStatus& first, const std::string& device);

}  // namespace tuner
