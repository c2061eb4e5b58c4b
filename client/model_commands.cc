#include "client/model_commands.h"

#include <memory>

#include "client/command.h"
#include "client/option_values.h"

namespace tuner {
namespace {

using Text = const std::string&;

constexpr uint32_t kMaxRuns = 1'000'000;

Command CompileCommand(Options& options) {
  const auto records = std::make_shared<std::optional<std::string>>();
  const Flags own = {{"--tuning-records", "FILE", "What `tune --output` wrote, or a job's number",
                      [records](Text text) { *records = text; }}};
  return {
      "compile", "Compile an ONNX model into a package",
      "tunectl compile --target rocm --tuning-records records.json --output model.tar model.onnx\n"
      "tunectl compile model.onnx --target gfx942 --precision fp16 --output model.tar",
      InputArgument(options, "MODEL", "An ONNX model") +
          OutputFlag(options, "The package to write", /*required=*/true) + own +
          TargetFlag(options) + DeviceFlag(options) + ModelFlags(options) + JsonFlag(options) +
          LocationFlags(options),
      [&options, records] { return Compile(options, *records); }};
}

Flags RunFlags(RunOptions& to) {
  // Whoever says how to time wants the time.
  const auto count = [&to](uint32_t& field) {
    return [&to, &field](Text text) {
      field = ParseWhole(text, 1, kMaxRuns);
      to.print_time = true;
    };
  };
  return {
      {"-i,--inputs", "FILE", "An .npz with an array for each input, by its name",
       [&to](Text text) { to.inputs = text; }},
      {"--fill-mode", "MODE", "zeros, ones or random, for the inputs that are not given",
       [&to](Text text) {
         to.fill = static_cast<RunOptions::Fill>(ParseChoice(text, {"zeros", "ones", "random"}));
       }},
      {"--print-time", "", "Print the mean, median, max, min and std of a run's time",
       Raise(to.print_time)},
      {"--repeat", "N", "How many times to measure (default 10)", count(to.repeat)},
      {"--number", "N", "The runs in each measurement (default 1)", count(to.number)},
      {"--end-to-end", "", "Time on the host, with the copies of inputs and outputs",
       [&to](Text) { to.end_to_end = to.print_time = true; }},
      {"--profile", "", "Print each layer's time", Raise(to.profile)},
      {"--print-top", "N", "Print the first output's N largest values, and their indices",
       [&to](Text text) { to.print_top = ParseWhole(text, 1, UINT32_MAX); }}};
}

Command RunCommand(Options& options) {
  const auto run = std::make_shared<RunOptions>();
  const Flags output = {{"-o,--output,--outputs", "FILE",
                         "The .npz to write, with output_0, output_1 and so on",
                         Into(options.output)}};
  return {.name = "run",
          .help = "Run a package on this host",
          .examples =
              "tunectl run --inputs in.npz --output out.npz model.tar --device rocm\n"
              "tunectl run model.tar --print-time --repeat 100 --profile",
          .flags = InputArgument(options, "PACKAGE", "What `compile` wrote") + output +
                   RunFlags(*run) + DeviceFlag(options) + JsonFlag(options),
          .run = [&options, run] { return RunPackage(options, *run); },
          .uses_saved_server = false};
}

}  // namespace

Commands ModelCommands(Options& options) { return {CompileCommand(options), RunCommand(options)}; }

}  // namespace tuner
