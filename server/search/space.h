#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "common/expr/expression.h"
#include "server/search/config.h"

namespace tuner {

class Walker;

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
  // The space whose valid configurations are exactly `rows`, of which there is at least one.
  static Space Listed(std::vector<Parameter> parameters, std::vector<Config> rows);

  const std::vector<Parameter>& parameters() const;

  struct Size {
    double valid;
    // False where `valid` is an estimate.
    bool exact;
  };
  // The first call may take some tens of milliseconds.
  Size size() const;

  bool Contains(const Config& config) const;
  std::vector<Value> Values(const Config& config) const;
  // The inverse of Values, if each value is one of its parameter's. Constraints are not checked.
  std::optional<Config> Find(std::span<const Value> values) const;

  // Uniform, unless valid configurations are so rare that they have to be searched for.
  Config Sample(Rng& rng) const;
  // Roughly how many values Sample has to try.
  uint64_t sample_steps() const;
  // A valid configuration near the valid `config` in which `parameter` has its `index`th value.
  // Other parameters change only where they must. Nothing if a short search finds none.
  std::optional<Config> Mutate(const Config& config, size_t parameter, uint32_t index,
                               Rng& rng) const;

  // Visits each valid configuration once, until `visit` returns false.
  void Enumerate(const std::function<bool(const Config&)>& visit) const;

  // Enumerates on demand. The space must outlive it.
  class Cursor {
   public:
    explicit Cursor(const Space& space);
    ~Cursor();

    // Null after the last. Good until the next call.
    const Config* Next();

   private:
    std::unique_ptr<Walker> walker_;
  };

 private:
  struct State;

  explicit Space(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace tuner
