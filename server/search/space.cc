#include "server/search/space.h"

#include <algorithm>
#include <mutex>

#include "common/base/error.h"
#include "server/search/group.h"

namespace tuner {

struct Space::State {
  void Add(Plan plan, const Group::Witness& witness) {
    group_of.resize(parameters.size());
    for (const Level& level : plan) group_of[level.parameter] = groups.size();
    levels.insert(levels.end(), plan.begin(), plan.end());
    groups.emplace_back(parameters, std::move(plan), witness);
  }

  std::vector<Parameter> parameters;
  std::vector<Group> groups;
  std::vector<size_t> group_of;
  // Every group's, end to end.
  Plan levels;
  mutable std::once_flag counted;
  mutable Size size{1, true};
};

namespace {

// Nothing if a constraint is false whatever the parameters are.
std::optional<std::vector<Plan>> PlansFor(std::span<const Parameter> parameters,
                                          std::span<const Constraint> constraints) {
  std::vector<Expression> conjuncts;
  for (const Constraint& constraint : constraints) {
    for (const Expression& conjunct : constraint.expression.Conjuncts()) {
      if (!conjunct.variables_used().empty()) {
        conjuncts.push_back(conjunct);
      } else if (!conjunct.Holds({})) {
        return std::nullopt;
      }
    }
  }
  return MakePlans(parameters, conjuncts);
}

// Nothing if `constraints` can be met. Otherwise, whether it is proven that they cannot.
std::optional<bool> FindEmptiness(std::span<const Parameter> parameters,
                                  std::span<const Constraint> constraints) {
  const auto plans = PlansFor(parameters, constraints);
  if (!plans) return true;
  for (const Plan& plan : *plans) {
    const Group::Witness witness = Group::FindWitness(parameters, plan);
    if (!witness.config) return witness.proven;
  }
  return std::nullopt;
}

// Why the constraint cannot be evaluated on the parameters' first values, if it cannot.
std::string EvaluationHint(std::span<const Parameter> parameters, const Constraint& constraint) {
  std::vector<Value> values;
  for (const Parameter& parameter : parameters) values.push_back(parameter.values.front());
  try {
    constraint.expression.Evaluate(values);
    return "";
  } catch (const InputError& error) {
    return fmt::format(" ({})", error.what());
  }
}

// Blames the first constraint that leaves nothing of what those before it allow.
[[noreturn]] void ThrowEmpty(std::span<const Parameter> parameters,
                             std::span<const Constraint> constraints) {
  size_t count = 1;
  std::optional<bool> proven;
  while (!(proven = FindEmptiness(parameters, constraints.first(count)))) ++count;
  const Constraint& culprit = constraints[count - 1];
  const bool alone = count == 1 || FindEmptiness(parameters, {&culprit, 1}).has_value();
  throw InputError("{}: {} that meets this constraint{}{}", culprit.label,
                   *proven ? "there is no configuration" : "a long search found no configuration",
                   alone ? "" : " and those before it", EvaluationHint(parameters, culprit));
}

}  // namespace

Space::Space(std::vector<Parameter> parameters, std::vector<Constraint> constraints) {
  for (const Parameter& parameter : parameters) {
    if (parameter.values.empty()) throw InputError("parameter {} has no values", parameter.name);
  }
  auto state = std::make_shared<State>();
  state->parameters = std::move(parameters);
  auto plans = PlansFor(state->parameters, constraints);
  if (!plans) ThrowEmpty(state->parameters, constraints);
  // Enumeration repeats each group for every solution of those before it, so the large go first.
  std::ranges::stable_sort(*plans, std::greater(), &Plan::size);
  for (Plan& plan : *plans) {
    const Group::Witness witness = Group::FindWitness(state->parameters, plan);
    if (!witness.config) ThrowEmpty(state->parameters, constraints);
    state->Add(std::move(plan), witness);
  }
  state_ = std::move(state);
}

Space Space::Listed(std::vector<Parameter> parameters, std::vector<Config> rows) {
  auto state = std::make_shared<State>();
  state->parameters = std::move(parameters);
  std::ranges::sort(rows);
  if (!state->parameters.empty())
    state->Add(MakeListedPlan(state->parameters, rows), {rows.front()});
  return Space(std::move(state));
}

const std::vector<Parameter>& Space::parameters() const { return state_->parameters; }

Space::Size Space::size() const {
  std::call_once(state_->counted, [&] {
    for (const Group& group : state_->groups) {
      const std::optional<double> count = group.Count();
      state_->size.valid *= count ? *count : group.EstimateCount();
      state_->size.exact &= count.has_value();
    }
  });
  return state_->size;
}

bool Space::Contains(const Config& config) const {
  const auto in_range = [](uint32_t index, const Parameter& parameter) {
    return index < parameter.values.size();
  };
  return std::ranges::equal(config, parameters(), in_range) &&
         std::ranges::all_of(state_->groups,
                             [&](const Group& group) { return group.Contains(config); });
}

std::vector<Value> Space::Values(const Config& config) const {
  std::vector<Value> values;
  values.reserve(config.size());
  for (size_t p = 0; p < config.size(); ++p) values.push_back(parameters()[p].values[config[p]]);
  return values;
}

std::optional<Config> Space::Find(std::span<const Value> values) const {
  if (values.size() != parameters().size()) return std::nullopt;
  Config config;
  for (size_t p = 0; p < values.size(); ++p) {
    const std::vector<Value>& choices = parameters()[p].values;
    auto found = std::ranges::find(choices, values[p]);
    // 2 and 2.0 are the same number.
    if (found == choices.end() && ToNumber(values[p]))
      found = std::ranges::find(choices, ToNumber(values[p]), ToNumber);
    if (found == choices.end()) return std::nullopt;
    config.push_back(found - choices.begin());
  }
  return config;
}

Config Space::Sample(Rng& rng) const {
  Config config(parameters().size());
  for (const Group& group : state_->groups) group.Sample(rng, config);
  return config;
}

uint64_t Space::sample_steps() const {
  uint64_t steps = 1;
  for (const Group& group : state_->groups) steps += group.sample_steps();
  return steps;
}

std::optional<Config> Space::Mutate(const Config& config, size_t parameter, uint32_t index,
                                    Rng& rng) const {
  Config mutant = config;
  mutant[parameter] = index;
  if (!state_->groups[state_->group_of[parameter]].Repair(parameter, rng, mutant))
    return std::nullopt;
  return mutant;
}

void Space::Enumerate(const std::function<bool(const Config&)>& visit) const {
  Cursor cursor(*this);
  while (const Config* config = cursor.Next()) {
    if (!visit(*config)) return;
  }
}

Space::Cursor::Cursor(const Space& space)
    : walker_(std::make_unique<Walker>(space.parameters(), space.state_->levels)) {}

Space::Cursor::~Cursor() = default;

const Config* Space::Cursor::Next() { return walker_->Next() ? &walker_->config() : nullptr; }

}  // namespace tuner
