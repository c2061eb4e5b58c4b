#include "server/operators/product_space.h"

#include <algorithm>
#include <array>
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

// Lists the configurations that the rules allow, with their estimates.
class Lister {
 public:
  Lister(const ProductShape& shape, const Machine& machine, std::span<const Parameter> parameters)
      : rules_{shape, machine}, parameters_(parameters) {
    Match<double>(parameters, [&](size_t p, Member member) { members_.emplace_back(member, p); });
    using C = Choice<double>;
    steps_ = {{{&C::method, &C::lanes_m, &C::lanes_n, &C::slices},
               [&] { return rules_.AllowsThreads(choice_); }},
              {{&C::thread_m, &C::thread_n}, [&] { return rules_.AllowsSums(choice_); }},
              {{&C::thread_k, &C::align, &C::swizzle, &C::group_m},
               [&] { return rules_.AllowsTile(Tile()) && HasRegisters(); }},
              {{&C::splits, &C::stages}, [&] { return rules_.AllowsPipeline(Tile()); }},
              {{&C::sum}, [&] { return rules_.AllowsSum(Tile()); }}};
  }

  // By method.
  std::map<double, std::vector<Candidate>> List() && {
    Visit(0, 0);
    for (auto& [method, list] : candidates_) {
      std::erase_if(list, [&](const Candidate& c) { return c.cycles > kMaxSlowdown * least_; });
    }
    std::erase_if(candidates_, [](const auto& entry) { return entry.second.empty(); });
    return std::move(candidates_);
  }

 private:
  using Member = double Choice<double>::*;
  struct Step {
    std::vector<Member> members;
    std::function<bool()> allows;
  };

  Tiling<double> Tile() const { return {rules_.shape, rules_.machine, choice_}; }

  bool HasRegisters() const {
    const Tiling<double> t = Tile();
    const Machine& machine = rules_.machine;
    const double registers = Estimate<double>(rules_.shape, machine, t).registers;
    return registers <= machine.max_registers &&
           Min(registers, 255) * t.threads <= machine.registers_per_unit;
  }

  // Sets the parameters from this one on in every way. Those that come later meanwhile keep the
  // values that make a plain kernel: two stages and no splits.
  void Visit(size_t step, size_t position) {
    if (step == steps_.size()) return Consider();
    if (position == steps_[step].members.size()) {
      if (steps_[step].allows()) Visit(step + 1, 0);
      return;
    }
    const Member member = steps_[step].members[position];
    const auto found = std::ranges::find(members_, member, &std::pair<Member, size_t>::first);
    if (found == members_.end()) return Visit(step, position + 1);
    const double plain = choice_.*member;
    const std::vector<Value>& values = parameters_[found->second].values;
    for (size_t index = 0; index < values.size(); ++index) {
      indices_[found->second] = static_cast<uint8_t>(index);
      choice_.*member = Whole(values[index]);
      Visit(step, position + 1);
    }
    choice_.*member = plain;
  }

  void Consider() {
    const Tiling<double> t = Tile();
    const double cycles = Estimate<double>(rules_.shape, rules_.machine, t).cycles;
    least_ = Min(least_, cycles);
    if (cycles <= kMaxSlowdown * least_) candidates_[t.method].push_back({cycles, indices_});
  }

  ProductRules rules_;
  std::span<const Parameter> parameters_;
  std::vector<std::pair<Member, size_t>> members_;
  std::vector<Step> steps_;
  Choice<double> choice_;
  Indices indices_{};
  double least_ = HUGE_VAL;
  std::map<double, std::vector<Candidate>> candidates_;
};

std::vector<Expression> Features(const ProductShape& shape, const Machine& machine,
                                 std::span<const Parameter> parameters) {
  Scope scope;
  for (const Parameter& parameter : parameters) scope.variables.push_back(parameter.name);
  Choice<Symbolic> choice;
  Match<Symbolic>(parameters, [&](size_t p, auto member) {
    const auto& [name, values] = parameters[p];
    choice.*member = values.size() == 1 ? Symbolic(Whole(values.front())) : Symbolic(name);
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

  std::vector<Expression> features = Features(shape, machine, parameters);
  return {std::make_shared<Space>(Space::Listed(std::move(parameters), std::move(rows))),
          to_config(std::ranges::min(candidates)), std::move(features)};
}

Choice<double> ChoiceOf(const Space& space, std::span<const Value> values) {
  Choice<double> choice;
  Match<double>(space.parameters(),
                [&](size_t p, auto member) { choice.*member = Whole(values[p]); });
  return choice;
}

}  // namespace tuner
