#pragma once

#include <optional>
#include <span>
#include <vector>

#include "server/search/walker.h"

namespace tuner {

// The solutions of one plan: parameters that constraints tie to each other and to no others.
// It lists the valid settings of as many leading levels as is cheap, and searches the rest.
class Group {
 public:
  // What a search for any one solution found.
  struct Witness {
    std::optional<Config> config;
    uint64_t steps;
    // Without a config: there is none, rather than the search gave up.
    bool proven;
  };
  static Witness FindWitness(std::span<const Parameter> parameters, const Plan& plan);

  // `parameters` must outlive it, and `witness` must have a config.
  Group(std::span<const Parameter> parameters, Plan plan, Witness witness);

  const Plan& plan() const { return plan_; }
  uint64_t sample_steps() const { return depth_ == plan_.size() ? depth_ : witness_.steps; }

  // Nothing if counting would take long.
  std::optional<double> Count() const;
  double EstimateCount() const;

  // These read or write only the group's own parameters.
  bool Contains(const Config& config) const;
  void Sample(Rng& rng, Config& config) const;
  // Changes parameters other than `pinned` to make `config` valid. False if that takes long.
  bool Repair(size_t pinned, Rng& rng, Config& config) const;

 private:
  void ListPrefixes(uint64_t step_limit);
  void SetPrefix(size_t prefix, Walker& walker) const;
  void CopyOwn(const Config& from, Config& to) const;

  std::span<const Parameter> parameters_;
  Plan plan_;
  Witness witness_;
  // `prefix_count_` rows of `depth_` value indices: all that pass the first `depth_` levels.
  std::vector<uint32_t> prefixes_;
  size_t prefix_count_ = 1;
  size_t depth_ = 0;
};

}  // namespace tuner
