// Builds and enumerates the space of a T1 file, for enumeration.py. Prints the number of valid
// configurations and the milliseconds that it took, parsing the expressions included.

#include <deque>
#include <nlohmann/json.hpp>

#include "bench/search/stopwatch.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "server/search/space.h"

namespace tuner {
namespace {

Space BuildSpace(const nlohmann::json& description) {
  Scope scope;
  std::vector<Parameter> parameters;
  for (const auto& parameter : description.at("TuningParameters")) {
    const auto name = parameter.at("Name").get<std::string>();
    scope.variables.push_back(name);
    parameters.push_back(
        {name, Expression(parameter.at("Values").get<std::string>(), {}).EvaluateList()});
  }
  std::vector<Constraint> constraints;
  for (const auto& condition : description.at("Conditions")) {
    const auto text = condition.at("Expression").get<std::string>();
    constraints.push_back({Expression(text, scope), text});
  }
  return {std::move(parameters), std::move(constraints)};
}

void Report(const fs::path& path) {
  const nlohmann::json job = nlohmann::json::parse(ReadFile(path));
  size_t count = 0;
  // The peer keeps every configuration, so this does too.
  std::deque<uint32_t> table;
  const double milliseconds = Milliseconds([&] {
    BuildSpace(job.at("ConfigurationSpace")).Enumerate([&](const Config& config) {
      table.insert(table.end(), config.begin(), config.end());
      ++count;
      return true;
    });
  });
  fmt::print("{} {}\n", count, milliseconds);
}

}  // namespace
}  // namespace tuner

int main(int argc, char** argv) try {
  if (argc != 2) throw tuner::InputError("usage: search_enumerate T1.json");
  tuner::Report(argv[1]);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
