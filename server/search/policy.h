#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/search/space.h"

namespace tuner {

struct Observation {
  // In any one unit. Nothing if the configuration failed.
  std::optional<double> time;
};

// Records of related work: another shape, another device or an earlier version of the kernel.
// Its parameters may differ from the task's, and its times compare only with each other.
struct History {
  std::vector<std::string> parameters;
  std::vector<std::pair<std::vector<Value>, std::optional<double>>> records;
};

enum class PolicyKind { kModel, kRandom, kExhaustive };

struct PolicyOptions {
  PolicyKind kind = PolicyKind::kModel;
  uint64_t seed = 0;
  // Quantities derived from the parameters that may explain the time, such as threads a block.
  std::vector<Expression> features;
  std::vector<History> history;
};

// Chooses which configurations of one Space to try. The same options and the same calls give the
// same proposals. Not thread-safe.
class Policy {
 public:
  virtual ~Policy() = default;

  // A valid configuration that was never proposed, claimed or observed, or nothing if none is
  // left. It counts as in flight until it is observed.
  virtual std::optional<Config> Propose() = 0;
  // Marks a configuration that the caller chose itself as in flight.
  virtual void Claim(const Config& config) = 0;
  // Takes a result, whether or not it was proposed. A second result replaces the first.
  virtual void Observe(const Config& config, const Observation& observation) = 0;
  // Adds or replaces the history called `name`: tasks of one job learn from each other as they run.
  virtual void Advise(const std::string& name, const History& history) = 0;
};

std::unique_ptr<Policy> MakePolicy(std::shared_ptr<const Space> space, PolicyOptions options);

}  // namespace tuner
