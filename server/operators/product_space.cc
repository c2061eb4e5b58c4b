#include "server/operators/product_space.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <initializer_list>
#include <map>

#include "common/base/error.h"
#include "server/operators/product_model.h"
#include "server/operators/product_rules.h"

namespace tuner {
namespace {

// The space keeps this many configurations at most, within this factor of the best estimate.
constexpr size_t kMaxConfigurations = 3000;
constexpr double kMaxSlowdown = 1.6;

using Indices = std::array<uint8_t, sizeof(Choice<double>) / sizeof(double)>;

struct Candidate {
  double cycles;
  Indices indices;

  auto operator<=>(const Candidate&) const = default;
};

// Calls `visit` with the position of each parameter, and its member of a Choice.
template <typename Number>
void Match(std::span<const Parameter> parameters, const auto& visit) {
  Choice<Number>::ForEach([&](std::string_view name, Number Choice<Number>::*member) {
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    if (found != parameters.end()) visit(static_cast<size_t>(found - parameters.begin()), member);
  });
}

double Whole(const Value& value) { return static_cast<double>(std::get<int64_t>(value)); }

// Lists the configurations that the rules allow and the model puts near the best, by method.
class Lister {
 public:
  Lister(const ProductShape& shape, const Machine& machine, std::span<const Parameter> parameters)
      : rules_{shape, machine, true} {
    Match<double>(parameters, [&](size_t p, Member member) {
      Axis& axis = axes_.emplace_back(Axis{member, p, {}});
      for (const Value& value : parameters[p].values) axis.values.push_back(Whole(value));
    });
  }

  std::map<double, std::vector<Candidate>> List() && {
    // The most promising tiles come first, so that most others need no closer look.
    std::vector<Candidate> tiles = ListTiles();
    std::ranges::sort(tiles, {}, &Candidate::cycles);
    for (const Candidate& tile : tiles) {
      if (tile.cycles > kMaxSlowdown * least_) break;
      indices_ = tile.indices;
      for (const Axis& axis : axes_) choice_.*axis.member = axis.values[indices_[axis.position]];
      ListSharings();
    }
    for (auto& [method, list] : candidates_) {
      std::erase_if(list, [&](const Candidate& c) { return c.cycles > kMaxSlowdown * least_; });
    }
    std::erase_if(candidates_, [](const auto& entry) { return entry.second.empty(); });
    return std::move(candidates_);
  }

 private:
  using C = Choice<double>;
  using Member = double C::*;
  struct Axis {
    Member member;
    size_t position;
    std::vector<double> values;
  };

  Tiling<double> Tile() const { return {rules_.shape, rules_.machine, choice_}; }

  // Calls `visit` with these members set in every way.
  void Vary(std::initializer_list<Member> members, const auto& visit, size_t done = 0) {
    if (done == members.size()) return visit();
    const Axis& axis = *std::ranges::find(axes_, members.begin()[done], &Axis::member);
    for (size_t index = 0; index < axis.values.size(); ++index) {
      indices_[axis.position] = static_cast<uint8_t>(index);
      choice_.*axis.member = axis.values[index];
      Vary(members, visit, done + 1);
    }
    indices_[axis.position] = 0;
    choice_.*axis.member = axis.values.front();
  }

  // With two stages and no sharing, and with a bound for their cycles.
  std::vector<Candidate> ListTiles() {
    const Machine& machine = rules_.machine;
    std::vector<Candidate> tiles;
    const auto consider = [&] {
      const Tiling<double> t = Tile();
      if (!rules_.AllowsTile(t)) return;
      const Estimate<double> estimate(rules_.shape, machine, t);
      if (estimate.registers <= machine.max_registers &&
          Min(estimate.registers, 255) * t.threads <= machine.registers_per_unit) {
        tiles.push_back({estimate.Bound(), indices_});
      }
    };
    Vary({&C::method, &C::lanes_m, &C::lanes_n, &C::slices}, [&] {
      if (!rules_.AllowsThreads(choice_)) return;
      Vary({&C::thread_m, &C::thread_n}, [&] {
        if (!rules_.AllowsSums(choice_)) return;
        Vary({&C::thread_k, &C::align, &C::swizzle, &C::group_m, &C::coalesce}, consider);
      });
    });
    return tiles;
  }

  void ListSharings() {
    std::vector<Candidate>& list = candidates_[choice_.method];
    const auto consider = [&] {
      // This and its like below repeat rules, to spare working out a tiling.
      if (choice_.sum != kSumByLaunch && choice_.stream == 0 && choice_.splits == 1) return;
      const Tiling<double> t = Tile();
      if (!rules_.AllowsPipeline(t)) return;
      const double cycles = Estimate<double>(rules_.shape, rules_.machine, t).cycles;
      least_ = Min(least_, cycles);
      if (cycles <= kMaxSlowdown * least_) list.push_back({cycles, indices_});
    };
    Vary({&C::stream, &C::splits}, [&] {
      if ((choice_.stream > 0 && choice_.splits > 1) || !rules_.AllowsSharing(Tile())) return;
      Vary({&C::stages, &C::sum}, consider);
    });
  }

  ProductRules rules_;
  std::vector<Axis> axes_;
  Choice<double> choice_;
  Indices indices_{};
  double least_ = HUGE_VAL;
  std::map<double, std::vector<Candidate>> candidates_;
};

std::vector<Expression> Features(const ProductShape& shape, const Machine& machine,
                                 std::span<const Parameter> parameters,
                                 std::span<const Config> rows) {
  Scope scope;
  for (const Parameter& parameter : parameters) scope.variables.push_back(parameter.name);
  Choice<Symbolic> choice;
  Match<Symbolic>(parameters, [&](size_t p, auto member) {
    const auto& [name, values] = parameters[p];
    // What all rows agree on is worked out here, which keeps the expressions short.
    const uint32_t first = rows.front()[p];
    const bool fixed =
        std::ranges::all_of(rows, [&](const Config& row) { return row[p] == first; });
    choice.*member = fixed ? Symbolic(Whole(values[first])) : Symbolic(name);
  });
  const Tiling<Symbolic> t(shape, machine, choice);
  const Estimate<Symbolic> estimate(shape, machine, t);
  const Symbolic padding =
      t.tiles * t.tile_m * t.tile_n * t.padded_k / (shape.batch * shape.m * shape.n * shape.k);
  const Symbolic imbalance = estimate.blocks_per_unit * machine.units / t.blocks;
  const Symbolic reuse = t.tile_m * t.tile_n / (t.tile_m + t.tile_n);

  std::vector<Expression> features;
  for (const Symbolic& feature :
       {estimate.cycles, t.blocks / machine.units, imbalance, padding, reuse, t.threads,
        t.shared_vectors * 16, estimate.resident, t.rounds}) {
    features.emplace_back(feature.text(), scope);
  }
  return features;
}

}  // namespace

ProductSpace MakeProductSpace(const ProductShape& shape, const Machine& machine) {
  std::vector<Parameter> parameters = ProductParameters(shape, machine);
  auto by_method = Lister(shape, machine, parameters).List();
  if (by_method.empty()) throw InputError("no form of the kernel fits within the device's limits");

  // The model is least sure between methods, so each that comes near has its share of the space.
  std::vector<Candidate> candidates;
  for (auto& [method, list] : by_method) {
    const auto kept =
        static_cast<ptrdiff_t>(std::min(list.size(), kMaxConfigurations / by_method.size()));
    std::ranges::nth_element(list, list.begin() + kept);
    candidates.insert(candidates.end(), list.begin(), list.begin() + kept);
  }
  const auto to_config = [count = parameters.size()](const Candidate& c) {
    return Config(c.indices.begin(), c.indices.begin() + count);
  };
  std::vector<Config> rows(candidates.size());
  std::ranges::transform(candidates, rows.begin(), to_config);

  std::vector<Expression> features = Features(shape, machine, parameters, rows);
  return {std::make_shared<Space>(Space::Listed(std::move(parameters), std::move(rows))),
          to_config(std::ranges::min(candidates)), std::move(features)};
}

Choice<double> ChoiceOf(const Space& space, std::span<const Value> values) {
  Choice<double> choice;
  Match<double>(space.parameters(),
                [&](size_t p, auto member) { choice.*member = Whole(values[p]); });
  return choice;
}

Choice<double> ChoiceOf(const ProductShape& shape, const Machine& machine,
                        const v1::Configuration& configuration) {
  const std::vector<Parameter> parameters = ProductParameters(shape, machine);
  Choice<double> choice;
  for (const v1::Configuration::Setting& setting : configuration.settings()) {
    const auto parameter = std::ranges::find(parameters, setting.name(), &Parameter::name);
    if (parameter == parameters.end()) {
      throw InputError("the kernel has no parameter {}", setting.name());
    }
    const Value value = setting.value().integer();
    if (!setting.value().has_integer() || std::ranges::count(parameter->values, value) == 0) {
      throw InputError("{} cannot have that value for this shape and device", setting.name());
    }
    Match<double>({parameter, 1}, [&](size_t, auto member) { choice.*member = Whole(value); });
  }
  const ProductRules rules{shape, machine, false};
  if (choice.stream > 0 && choice.splits == 1 && !rules.AllowsSharing({shape, machine, choice})) {
    choice.stream = 0;
    choice.sum = kSumByLaunch;
  }
  const Tiling<double> t(shape, machine, choice);
  if (!rules.AllowsThreads(t) || !rules.AllowsSums(t) || !rules.AllowsTile(t) ||
      !rules.AllowsSharing(t) || !rules.AllowsPipeline(t)) {
    throw InputError("the kernel cannot run that configuration for this shape and device");
  }
  return choice;
}

}  // namespace tuner
