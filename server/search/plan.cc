#include "server/search/plan.h"

#include <algorithm>
#include <numeric>

namespace tuner {
namespace {

// Bounding a constraint costs several evaluations, so it pays only above this many completions.
constexpr double kWorthBounding = 16;

bool Uses(const Expression& constraint, size_t parameter) {
  return std::ranges::binary_search(constraint.variables_used(), static_cast<int>(parameter));
}

class Planner {
 public:
  Planner(std::span<const Parameter> parameters, std::span<const Expression> constraints)
      : parameters_(parameters), constraints_(constraints), placed_(parameters.size()) {}

  std::vector<Plan> Run() {
    std::vector<Plan> plans;
    for (size_t first = 0; first < parameters_.size(); ++first) {
      if (placed_[first]) continue;
      Plan& plan = plans.emplace_back();
      for (std::vector<size_t> open = Connected(first); !open.empty();) {
        const auto next = std::ranges::max_element(open, {}, [&](size_t p) { return Urgency(p); });
        plan.push_back(Place(*next));
        open.erase(next);
      }
    }
    return plans;
  }

 private:
  std::vector<size_t> Connected(size_t first) const {
    std::vector<size_t> found = {first};
    for (size_t i = 0; i < found.size(); ++i) {
      for (const Expression& constraint : constraints_) {
        if (!Uses(constraint, found[i])) continue;
        for (const size_t other : constraint.variables_used()) {
          if (std::ranges::count(found, other) == 0) found.push_back(other);
        }
      }
    }
    std::ranges::sort(found);
    return found;
  }

  // The number of ways to set the constraint's parameters that are not yet placed.
  double Completions(const Expression& constraint) const {
    double count = 1;
    for (const int p : constraint.variables_used()) {
      if (!placed_[p]) count *= static_cast<double>(parameters_[p].values.size());
    }
    return count;
  }

  // Highest for a parameter of the constraints that are nearest to being decided.
  double Urgency(size_t parameter) const {
    if (parameters_[parameter].values.size() == 1) return HUGE_VAL;
    double urgency = 0;
    for (const Expression& constraint : constraints_) {
      if (Uses(constraint, parameter)) urgency += 1 / Completions(constraint);
    }
    return urgency;
  }

  Level Place(size_t parameter) {
    placed_[parameter] = true;
    const std::vector<Value>& values = parameters_[parameter].values;
    Level level{parameter, static_cast<uint32_t>(values.size()), Interval::Around(values)};
    for (const Expression& constraint : constraints_) {
      if (!Uses(constraint, parameter)) continue;
      if (std::ranges::all_of(constraint.variables_used(), [&](int p) { return placed_[p]; })) {
        level.complete.push_back(constraint);
      } else if (Completions(constraint) >= kWorthBounding) {
        level.partial.push_back(constraint);
      }
    }
    return level;
  }

  std::span<const Parameter> parameters_;
  std::span<const Expression> constraints_;
  std::vector<bool> placed_;
};

}  // namespace

std::vector<Plan> MakePlans(std::span<const Parameter> parameters,
                            std::span<const Expression> constraints) {
  return Planner(parameters, constraints).Run();
}

Plan MakeListedPlan(std::span<const Parameter> parameters, std::span<const Config> rows) {
  Plan plan;
  for (size_t p = 0; p < parameters.size(); ++p) {
    Level& level = plan.emplace_back(Level{p, static_cast<uint32_t>(parameters[p].values.size())});
    for (const Config& row : rows) level.column.push_back(row[p]);
  }
  return plan;
}

}  // namespace tuner
