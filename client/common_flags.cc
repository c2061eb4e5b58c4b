// The flags of command.h.

#include "client/command.h"
#include "client/option_values.h"

namespace tuner {

using Text = const std::string&;

Flags LocationFlags(Options& options) {
  Location& to = options.location;
  return {{"--server", "ADDR", "A running tuner-server: unix:PATH or HOST:PORT", Into(to.server)},
          {"--credential", "FILE", "For TCP (default: TUNER_CREDENTIAL, or what join saved)",
           Into(to.credential)},
          {"--db", "FILE", "Work locally, on this database", Into(to.database)}};
}

Flags JsonFlag(Options& options) { return {{"--json", "", "Print JSON", Raise(options.json)}}; }

Flags DeviceFlag(Options& options) {
  return {{"--device", "DEVICE", "hip (or rocm), cuda or opencl, or one of them such as hip:1",
           [&options](Text text) { options.tuning.set_device(ParseDevice(text)); }}};
}

Flags OutputFlag(Options& options, const std::string& help, bool required) {
  return {{"-o,--output", "FILE", help, Into(options.output), required}};
}

Flags InputArgument(Options& options, const std::string& name, const std::string& help) {
  return {{name, "FILE", help, Into(options.input), true}};
}

Flags JobArgument(Options& options, bool required) {
  return {{"JOB", "N", "The job's number",
           [&options](Text text) { options.job = ParseWhole(text, 0); }, required}};
}

Flags ModelFlags(Options& options) {
  v1::Model& model = options.model;
  return {{.name = "--input-shapes",
           .value_name = "SHAPES",
           .help = "Fixes a model's open sizes: \"data:[1,3,224,224] mask:[1,128]\"",
           .store = [&model](Text text) { ParseInputShapes(text, model); },
           .repeated = true,
           .group = "Models"},
          {.name = "--precision",
           .value_name = "TYPE",
           .help = "fp32 (the default), or fp16 for a model's weights and activations",
           .store =
               [&model](Text text) {
                 const bool is_half = ParseChoice(text, {"fp32", "fp16"}) == 1;
                 model.set_precision(is_half ? v1::DATA_TYPE_F16 : v1::DATA_TYPE_F32);
               },
           .group = "Models"}};
}

Flags LibraryFlag(Options& options) {
  return {{.name = "--library",
           .value_name = "PATH",
           .help = "Locally, the build of a vendor's library to load, or its folder",
           .store = Onto(options.location.libraries),
           .repeated = true}};
}

}  // namespace tuner
