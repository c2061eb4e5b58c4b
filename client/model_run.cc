#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "client/command.h"
#include "client/formats/npz.h"
#include "client/interrupt.h"
#include "client/json_line.h"
#include "client/model_inputs.h"
#include "client/model_timing.h"
#include "client/output_file.h"
#include "client/phrases.h"
#include "client/table.h"
#include "client/terminal.h"
#include "common/base/stopwatch.h"
#include "common/data/elements.h"
#include "common/data/names.h"
#include "common/device/environment.h"
#include "common/package/load.h"
#include "common/package/target.h"

namespace tuner {
namespace {

using Json = nlohmann::ordered_json;

// What to print, in both forms.
struct Report {
  std::string text;
  Json json;
};

std::unique_ptr<Device> OpenFor(const v1::DeviceProfile& target, const std::string& name) {
  const DeviceSelector chosen =
      name.empty() ? DeviceSelector{target.backend()} : DeviceSelector::Parse(name);
  if (chosen.backend != target.backend()) {
    throw InputError("the package is for another device: it was compiled for {} on {}, not for {}",
                     target.arch(), Name(target.backend()), name);
  }
  return chosen.index ? OpenDevice(chosen.backend, *chosen.index) : OpenCompatible(target);
}

std::vector<std::pair<std::string, Array>> NameOutputs(const Package& package,
                                                       std::vector<std::string> outputs,
                                                       Report& report) {
  std::vector<std::pair<std::string, Array>> arrays;
  Table table({"OUTPUT", "TENSOR", "NAME"});
  for (const v1::Manifest::Port& port : package.manifest.outputs()) {
    const std::string key = fmt::format("output_{}", arrays.size());
    Array array{package.BufferOf(port).type(),
                {port.shape().begin(), port.shape().end()},
                std::move(outputs[arrays.size()])};
    table.Add({key, DescribeTensor(package, port), port.name()});
    report.json["outputs"].push_back(
        {{"key", key}, {"name", port.name()}, {"type", Name(array.type)}, {"shape", array.shape}});
    arrays.emplace_back(key, std::move(array));
  }
  report.text += table.Render();
  return arrays;
}

void AddTop(const Array& array, size_t count, Report& report) {
  std::vector<std::pair<double, size_t>> ranked;
  for (size_t index = 0; index < array.bytes.size() / SizeOf(array.type); ++index) {
    const double value = DecodeElement(array.type, array.bytes, index);
    if (!std::isnan(value)) ranked.emplace_back(-value, index);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(count, ranked.size()));
  Table table({">INDEX", ">VALUE"});
  for (const auto& [negated, index] : ranked) {
    table.Add({fmt::to_string(index), fmt::format("{:g}", -negated)});
    report.json["top"].push_back({{"index", index}, {"value", -negated}});
  }
  report.text += "\n" + table.Render();
}

// As tvmc prints them.
void AddTimes(const RunTimes& times, Report& report) {
  std::vector<std::string> titles;
  std::vector<std::string> cells;
  for (const auto& [name, microseconds] : {std::pair{"mean", times.mean},
                                           {"median", times.median},
                                           {"max", times.max},
                                           {"min", times.min},
                                           {"std", times.deviation}}) {
    titles.push_back(fmt::format(">{} (ms)", name));
    cells.push_back(fmt::format("{:.4f}", microseconds / 1000));
    report.json["time_ms"][name] = microseconds / 1000;
  }
  Table table(titles);
  table.Add(cells);
  report.text += "\nExecution time summary:\n" + table.Render();
}

void AddProfile(const std::vector<LayerTime>& layers, Report& report) {
  double total = 0;
  for (const LayerTime& layer : layers) total += layer.time;
  Table table({">TIME", ">SHARE", ">STEPS", "LAYER"});
  for (const LayerTime& layer : layers) {
    table.Add({FormatTime(layer.time),
               total > 0 ? fmt::format("{:.1f}%", 100 * layer.time / total) : "",
               fmt::to_string(layer.steps), layer.name});
    report.json["profile"].push_back(
        {{"layer", layer.name}, {"steps", layer.steps}, {"time_us", layer.time}});
  }
  table.Add({FormatTime(total), "", "", "in all, each step timed apart"});
  report.text += "\n" + table.Render();
}

}  // namespace

int RunPackage(const Options& options, const RunOptions& run) {
  if (!options.output.empty())
    CheckOutput(options.output, {options.input, run.inputs.value_or("")});
  // The runtime gets the settings under which the kernels were tuned. No thread has started yet.
  const TemporaryDirectory scratch;
  for (const auto& [name, value] : RuntimeEnvironment(scratch.path())) {
    setenv(name.c_str(), value.c_str(), 1);
  }

  const Stopwatch reading;
  const Package package = Package::Read(options.input);
  double load_seconds = reading.seconds();
  const std::vector<std::string> inputs = ReadInputs(package, run);
  const std::vector<std::string_view> views(inputs.begin(), inputs.end());

  // From here on, Ctrl-C unwinds and so removes the scratch directory.
  Interrupts();
  const Stopwatch opening;
  const std::unique_ptr<Device> device =
      OpenFor(package.manifest.target(), options.tuning.device());
  const double runtime_seconds = opening.seconds();
  const Stopwatch loading;
  const Loaded loaded = LoadPackage(*device, package);
  load_seconds += loading.seconds();
  for (const std::string& note : loaded.notes) Tell("note: " + note);
  if (loaded.checked) Tell("the package passed the check of its first use on this kind of device");

  const v1::DeviceInfo& info = device->info();
  Report report{PrintableLines(fmt::format("{} on {}, {}", package.manifest.name(), info.id(),
                                           DescribeDevice(info.profile()))),
                {{"model", package.manifest.name()},
                 {"device", info.id()},
                 {"checked", loaded.checked},
                 {"notes", loaded.notes},
                 {"runtime_seconds", runtime_seconds},
                 {"load_seconds", load_seconds}}};
  Instance& instance = *loaded.instance;
  const auto outputs = NameOutputs(package, instance.Compute(views), report);
  if (!options.output.empty()) SaveOutput(options.output, EncodeNpz(outputs));
  if (run.print_top > 0 && !outputs.empty()) AddTop(outputs[0].second, run.print_top, report);
  if (run.print_time) AddTimes(TimeRuns(*device, instance, views, run), report);
  if (run.profile) AddProfile(ProfileLayers(*device, instance), report);
  Print(options.json ? JsonLine(report.json) : report.text);
  return kExitSuccess;
}

}  // namespace tuner
