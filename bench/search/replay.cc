// Trials until the search is within 5% of the optimum, on recorded spaces.
//
//   search_replay KERNEL_DEVICE.csv...
//
// A file's columns are the parameters, time_ms, status, and any others. Files whose names agree up
// to the last underscore are one kernel on different devices, and serve as each other's history.

#include "server/search/replay.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cmath>

#include "common/base/error.h"
#include "common/base/files.h"

namespace tuner {
namespace {

constexpr int kSeeds = 20;
constexpr uint64_t kMaxTrials = 400;

struct Recording {
  std::string name;
  std::string kernel;
  History history;
};

struct Scenario {
  const char* name;
  uint32_t in_flight = 0;
  double noise = 0;
  bool history = false;
  bool shuffled = false;
};

constexpr Scenario kScenarios[] = {
    {.name = "no history"},
    {.name = "16 in flight", .in_flight = 16},
    {.name = "3% noise", .noise = 0.03},
    {.name = "history", .history = true},
    {.name = "shuffled", .history = true, .shuffled = true},
};

std::vector<std::string> Split(const std::string& text, const char* separators) {
  std::vector<std::string> parts;
  boost::split(parts, boost::trim_copy(text), boost::is_any_of(separators),
               boost::token_compress_on);
  return parts;
}

Recording Load(const fs::path& path) {
  const std::string name = path.stem();
  const std::vector<std::string> lines = Split(ReadFile(path), "\r\n");
  History history{Split(lines.front(), ",")};
  const size_t time = std::ranges::find(history.parameters, "time_ms") - history.parameters.begin();
  history.parameters.resize(time);
  for (const std::string& line : std::span(lines).subspan(1)) {
    const std::vector<std::string> cells = Split(line, ",");
    auto& record = history.records.emplace_back();
    for (size_t p = 0; p < time; ++p)
      record.first.push_back(Expression(cells.at(p), {}).Evaluate());
    if (cells.at(time + 1) == "ok") record.second = std::stod(cells[time]);
  }
  return {name, name.substr(0, name.rfind('_')), std::move(history)};
}

size_t TrialsToOptimum(const Recording& space, std::span<const Recording> all,
                       const Scenario& scenario, uint64_t seed) {
  Rng rng(~seed);
  std::vector<History> priors;
  for (const Recording& other : all) {
    if (!scenario.history || other.kernel != space.kernel || &other == &space) continue;
    auto& records = priors.emplace_back(other.history).records;
    for (size_t i = 1; scenario.shuffled && i < records.size(); ++i) {
      std::swap(records[i].second, records[RandomIndex(rng, i + 1)].second);
    }
  }
  History seen = space.history;
  double optimum = HUGE_VAL;
  std::normal_distribution<double> normal;
  for (auto& [values, time] : seen.records) {
    if (!time) continue;
    optimum = std::min(optimum, *time);
    *time *= 1 + scenario.noise * normal(rng);
  }
  const auto near_optimum = [&](uint32_t row) {
    return space.history.records[row].second.value_or(HUGE_VAL) <= 1.05 * optimum;
  };
  return Replay(seen, priors,
                {.trials = kMaxTrials,
                 .seed = seed,
                 .in_flight = scenario.in_flight,
                 .stop = near_optimum})
      .size();
}

void Report(std::span<const Recording> spaces) {
  fmt::print("Median of {} seeds; a run ends at {} trials.\n{:24}", kSeeds, kMaxTrials, "");
  for (const Scenario& scenario : kScenarios) fmt::print("{:>14}", scenario.name);
  std::vector<double> logarithms(std::size(kScenarios));
  for (const Recording& space : spaces) {
    fmt::print("\n{:24}", space.name);
    for (size_t s = 0; s < logarithms.size(); ++s) {
      std::vector<size_t> trials(kSeeds);
      for (int seed = 0; seed < kSeeds; ++seed)
        trials[seed] = TrialsToOptimum(space, spaces, kScenarios[s], seed);
      std::ranges::sort(trials);
      const double median = static_cast<double>(trials[(kSeeds - 1) / 2] + trials[kSeeds / 2]) / 2;
      logarithms[s] += std::log(median);
      fmt::print("{:14.1f}", median);
      std::fflush(stdout);
    }
  }
  fmt::print("\n{:24}", "geometric mean");
  for (const double sum : logarithms) fmt::print("{:14.1f}", std::exp(sum / spaces.size()));
  fmt::print("\n");
}

}  // namespace
}  // namespace tuner

int main(int argc, char** argv) try {
  if (argc < 2) throw tuner::InputError("usage: search_replay KERNEL_DEVICE.csv...");
  std::vector<tuner::Recording> spaces;
  for (const char* path : std::span(argv + 1, argc - 1)) spaces.push_back(tuner::Load(path));
  tuner::Report(spaces);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
