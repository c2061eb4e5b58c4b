// What search costs the server, on the convolution's space and on a huge one. Times are made up,
// from the values' indices.

#include <fmt/core.h>

#include <cmath>

#include "bench/search/stopwatch.h"
#include "common/device/profiles.h"
#include "server/operators/product_space.h"
#include "server/search/policy.h"

namespace tuner {
namespace {

double MadeUpTime(const Config& config) {
  double time = 1;
  for (size_t p = 0; p < config.size(); ++p) time += std::pow(std::sin(0.4 * config[p] + p), 2);
  return time;
}

// The mean milliseconds of one proposal and its result.
double TimeTrials(Policy& policy, int trials) {
  return Milliseconds([&] {
           for (int i = 0; i < trials; ++i) {
             const Config config = policy.Propose().value();
             policy.Observe(config, {MadeUpTime(config)});
           }
         }) /
         trials;
}

History RandomHistory(const Space& space, size_t rows, Rng& rng) {
  History history;
  for (const Parameter& parameter : space.parameters())
    history.parameters.push_back(parameter.name);
  while (history.records.size() < rows) {
    const Config config = space.Sample(rng);
    history.records.emplace_back(space.Values(config), MadeUpTime(config));
  }
  return history;
}

// Twelve parameters of ten values, under constraints that tie them all together.
ProductSpace HugeSpace() {
  Scope scope;
  std::vector<Parameter> parameters;
  for (const char name : std::string_view("abcdefghijkl")) {
    scope.variables.emplace_back(1, name);
    parameters.push_back({scope.variables.back(), {1, 2, 3, 4, 6, 8, 12, 16, 24, 32}});
  }
  std::vector<Constraint> constraints;
  for (const char* text :
       {"32 <= a * b * c <= 1024", "d * e % f == 0", "(a * d + b * e) * g <= 4096", "h % i == 0",
        "j * k * l == 96", "c * h * j <= 256"}) {
    constraints.push_back({Expression(text, scope), text});
  }
  return {.space = std::make_shared<Space>(std::move(parameters), std::move(constraints))};
}

void Report(const char* name, ProductSpace (*make)()) {
  const auto print = [](const std::string& what, double milliseconds) {
    fmt::print("  {:52}{:8.2f} ms\n", what, milliseconds);
  };
  ProductSpace made;
  const double building = Milliseconds([&] { made = make(); });
  const std::shared_ptr<const Space> space = made.space;
  fmt::print("{}: {:.0f} valid configurations\n", name, space->size().valid);
  print("building the space", building);

  auto policy = MakePolicy(space, {.kind = PolicyKind::kRandom});
  int distinct = 0;
  const double sampling = Milliseconds([&] {
    while (distinct < 2048 && policy->Propose()) ++distinct;
  });
  print(fmt::format("{} distinct random configurations", distinct), sampling);

  print("making the default policy",
        Milliseconds([&] { policy = MakePolicy(space, {.features = made.features}); }));
  print("a trial, over the first 200", TimeTrials(*policy, 200));

  Rng rng(1);
  policy = MakePolicy(space, {.features = made.features});
  for (const char* sibling : {"a", "b", "c"}) {
    const History history = RandomHistory(*space, 300, rng);
    print("taking in a history of 300", Milliseconds([&] { policy->Advise(sibling, history); }));
  }
  print("a trial, over the first 200 with those histories", TimeTrials(*policy, 200));

  const int recorded = static_cast<int>(std::min(10'000.0, space->size().valid / 2));
  const auto random = MakePolicy(space, {.kind = PolicyKind::kRandom});
  for (int i = 0; i < recorded; ++i) {
    const Config config = random->Propose().value();
    policy->Observe(config, {MadeUpTime(config)});
  }
  print(fmt::format("a trial, with those and {} results", recorded), TimeTrials(*policy, 100));
}

}  // namespace
}  // namespace tuner

int main() {
  tuner::Report("3x3 convolution of 14x14x256 on sm_90", [] {
    const tuner::ProductShape shape = {.m = 196,
                                       .n = 256,
                                       .k = 2304,
                                       .a = {true, 16},
                                       .b = {false, 16},
                                       .gathered_a = true,
                                       .packed_b = true};
    return tuner::MakeProductSpace(shape, {tuner::BuiltInProfile("sm_90"), shape.type});
  });
  tuner::Report("10^12 combinations", tuner::HugeSpace);
}
