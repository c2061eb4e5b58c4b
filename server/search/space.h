#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "common/expr/expression.h"

namespace tuner {

using Rng = std::mt19937_64;

// One point of a Space: for each parameter in order, the index of its value.
using Config = std::vector<uint32_t>;

struct Parameter {
  std::string name;
  std::vector<Value> values;
};

struct Constraint {
  // Over the space's parameters, in their order.
  Expression expression;
  // How a message names it, such as `job.yaml:7: "BLOCK * ITEMS <= 512"`.
  std::string label;
};

// Named parameters and constraints. It hands out valid configurations only. A configuration on
// which a constraint cannot be evaluated, such as by a division by zero, is not valid.
class Space {
 public:
  // Throws InputError, naming the constraint, if no configuration is valid.
  Space(std::vector<Parameter> parameters, std::vector<Constraint> constraints);

  const std::vector<Parameter>& parameters() const;

  struct Size {
    double valid;
    // False where `valid` is an estimate.
    bool exact;
  };
  Size size() const;

  bool Contains(const Config& config) const;
  std::vector<Value> Values(const Config& config) const;
  // The inverse of Values, if each value is one of its parameter's. Constraints are not checked.
  std::optional<Config> Find(std::span<const Value> values) const;

  Config Sample(Rng& rng) const;
  // Visits each valid configuration once, until `visit` returns false.
  void Enumerate(const std::function<bool(const Config&)>& visit) const;
};

}  // namespace tuner
