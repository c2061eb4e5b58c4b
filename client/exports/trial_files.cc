// One task's trials, as other tuners keep them. Their times are milliseconds.

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "client/exports/exports.h"
#include "client/exports/results.h"
#include "client/formats/quoting.h"
#include "common/base/error.h"
#include "common/base/version.h"

namespace tuner {
namespace {

using Json = nlohmann::ordered_json;

// Each configuration once. Both formats have one set of parameters, so a library's solutions are
// there only if nothing else is.
std::vector<v1::Trial> TrialsOf(const ExportSource& source, const v1::TaskStatus& task) {
  std::vector<v1::Trial> trials = source.trials();
  std::erase_if(trials, [&](const v1::Trial& trial) { return trial.task() != task.name(); });
  // These may have been found by an earlier job.
  std::vector<v1::Timed> known(task.finalists().begin(), task.finalists().end());
  known.insert(known.end(), {task.best(), task.baseline()});
  for (const v1::Timed& timed : known) {
    if (!timed.has_config()) continue;
    v1::Trial& trial = trials.emplace_back();
    *trial.mutable_config() = timed.config();
    trial.mutable_verdict()->set_outcome(v1::OUTCOME_OK);
    trial.mutable_verdict()->set_time_us(timed.time_us());
  }
  const auto is_library = [](const v1::Trial& trial) { return IsLibrary(trial.config()); };
  if (!std::ranges::all_of(trials, is_library)) std::erase_if(trials, is_library);
  std::set<std::string> seen;
  std::erase_if(trials, [&](const v1::Trial& trial) {
    return !seen.insert(trial.config().SerializeAsString()).second;
  });
  if (trials.empty()) throw Error("{} has had no trial", task.name());
  return trials;
}

Json ValueOf(const v1::Scalar& scalar) {
  if (scalar.has_integer()) return scalar.integer();
  return scalar.has_real() ? Json(scalar.real()) : Json(scalar.text());
}

Json SettingsOf(const v1::Configuration& config) {
  Json settings = Json::object();
  for (const auto& setting : config.settings()) settings[setting.name()] = ValueOf(setting.value());
  return settings;
}

std::string Timestamp(const v1::JobStatus& job, const v1::Trial& trial) {
  const auto seconds = job.created_unix_seconds() + static_cast<int64_t>(trial.at_seconds());
  return fmt::format("{:%F %T}+00:00", fmt::gmtime(seconds));
}

// What T4 and Kernel Tuner call an outcome.
struct Words {
  const char* invalidity;
  const char* error;
};

Words WordsFor(v1::Outcome outcome) {
  switch (outcome) {
    case v1::OUTCOME_OK:
      return {"correct", nullptr};
    case v1::OUTCOME_COMPILE_ERROR:
      return {"compile", "CompilationFailedConfig"};
    case v1::OUTCOME_OVER_LIMIT:
      return {"constraints", "InvalidConfig"};
    case v1::OUTCOME_WRONG_RESULT:
      return {"correctness", "RuntimeFailedConfig"};
    case v1::OUTCOME_TIMEOUT:
      return {"timeout", "RuntimeFailedConfig"};
    default:
      return {"runtime", "RuntimeFailedConfig"};
  }
}

Json TimeOf(const v1::Verdict& verdict) {
  const char* error = WordsFor(verdict.outcome()).error;
  return error != nullptr ? Json(error) : Json(verdict.time_us() / 1e3);
}

Json TimesOf(const v1::Verdict& verdict) {
  return verdict.outcome() == v1::OUTCOME_OK ? Json::array({TimeOf(verdict)}) : Json::array();
}

std::string Dump(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

}  // namespace

std::string T4File(const ExportSource& source) {
  const v1::TaskStatus& task = OnlyTask(source).task();
  std::vector<std::string> results;
  for (const v1::Trial& trial : TrialsOf(source, task)) {
    const v1::Verdict& verdict = trial.verdict();
    results.push_back(Dump(
        {{"timestamp", Timestamp(source.job, trial)},
         {"configuration", SettingsOf(trial.config())},
         {"times",
          {{"compilation_time", verdict.compile_seconds() * 1e3}, {"runtimes", TimesOf(verdict)}}},
         {"invalidity", WordsFor(verdict.outcome()).invalidity},
         {"correctness", verdict.outcome() == v1::OUTCOME_OK ? 1 : 0},
         {"measurements",
          Json::array({{{"name", "time"}, {"value", TimeOf(verdict)}, {"unit", "ms"}}})},
         {"objectives", Json::array({"time"})}}));
  }
  const Json metadata = {{"timeunit", "milliseconds"},
                         {"task", task.name()},
                         {"device", task.device().profile().name()},
                         {"toolchain", task.device().toolchain()},
                         {"tuner", fmt::format("tunectl {}", kVersion)}};
  return fmt::format("{{\"schema_version\":\"1.0.0\",\n\"metadata\":{},\n\"results\":[\n{}\n]}}\n",
                     Dump(metadata), fmt::join(results, ",\n"));
}

std::string KernelTunerCache(const ExportSource& source) {
  const v1::Record& record = OnlyTask(source);
  std::vector<std::string> keys;
  std::map<std::string, std::set<Json>> values;
  std::vector<std::string> entries;
  for (const v1::Trial& trial : TrialsOf(source, record.task())) {
    std::vector<std::string> key;
    for (const auto& setting : trial.config().settings()) {
      if (!values.contains(setting.name())) keys.push_back(setting.name());
      values[setting.name()].insert(ValueOf(setting.value()));
      key.push_back(ScalarText(setting.value()));
    }
    Json entry = SettingsOf(trial.config());
    entry.update({{"time", TimeOf(trial.verdict())},
                  {"times", TimesOf(trial.verdict())},
                  {"compile_time", trial.verdict().compile_seconds() * 1e3},
                  {"verification_time", 0},
                  {"benchmark_time", 0},
                  {"strategy_time", 0},
                  {"framework_time", 0},
                  {"timestamp", Timestamp(source.job, trial)}});
    entries.push_back(Dump(fmt::to_string(fmt::join(key, ","))) + ": " + Dump(entry));
  }
  Json parameters = Json::object();
  for (const std::string& key : keys) parameters[key] = values[key];
  const std::string& kernel = record.work().kernel().kernel().name();
  std::string head = Dump({{"device_name", record.task().device().profile().name()},
                           {"kernel_name", kernel.empty() ? record.task().name() : kernel},
                           {"tune_params_keys", keys},
                           {"tune_params", parameters},
                           {"objective", "time"}});
  head.pop_back();
  // Kernel Tuner tells a whole file by these last three characters, and cuts them off to add to it.
  return fmt::format("{},\n\"cache\": {{\n{}}}\n}}", head, fmt::join(entries, ",\n"));
}

}  // namespace tuner
