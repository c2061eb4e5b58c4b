#include "client/tuning_flags.h"

#include "client/formats/text.h"
#include "client/option_values.h"
#include "client/terminal.h"
#include "common/base/error.h"

namespace tuner {
namespace {

using Text = const std::string&;

Flags InGroup(const char* group, Flags flags) {
  for (Flag& flag : flags) flag.group = group;
  return flags;
}

// As AMD's tune_gemm script has them.
Flags GemmFlagsOf(GemmFlags& to) {
  const auto size = [](auto& field) {
    return [&field](Text text) { field = static_cast<int64_t>(ParseWhole(text, 1, INT64_MAX)); };
  };
  const auto type = [](auto& field) {
    return [&field](Text text) { field = CheckedGemmType(text); };
  };
  return InGroup("GEMM", {{"-m", "M", "Instead of INPUT, one GEMM: the rows of A", size(to.m)},
                          {"-n", "N", "The columns of B", size(to.n)},
                          {"-k", "K", "The terms of each sum", size(to.k)},
                          {"--col_a", "", "A is column-major", Raise(to.col_a)},
                          {"--col_b", "", "B is column-major", Raise(to.col_b)},
                          {"--dtype_a", "TYPE", "A's type: fp16 (the default), bf16 or fp32",
                           type(to.dtype_a)},
                          {"--dtype_b", "TYPE", "B's type", type(to.dtype_b)},
                          {"--dtype_c", "TYPE", "The result's type", type(to.dtype_c)},
                          {"--bias_vector", "", "Add a bias to each row", Raise(to.bias_vector)}});
}

Flags PlacementFlags(v1::JobOptions& to) {
  return InGroup("Fleet",
                 {{"--each-model", "", "Tune for each model of device that the workers have",
                   [&to](Text) { to.set_each_model(true); }},
                  {"--priority", "N", "Jobs with a higher one go first (default 0)",
                   [&to](Text text) {
                     const auto priority = ParseNumber<int32_t>(text);
                     if (!priority) throw InputError("\"{}\" is not a whole number", text);
                     to.set_priority(*priority);
                   }},
                  {"--gpu", "MODEL", "Only this chip or product, such as gfx942 or MI300X",
                   [&to](Text text) { to.set_gpu(ValidUtf8(text)); }},
                  {"--rocm", "VERSION", "Only this release of ROCm, such as 6 or 6.3",
                   [&to](Text text) { to.set_rocm(ValidUtf8(text)); }},
                  {"--wait", "TIME", "Fail after this long without a worker (default: wait)",
                   [&to](Text text) { to.set_wait_seconds(ParseDuration(text)); }}});
}

// tvmc's target is a kind of device, and may go on with options: "rocm -mcpu=gfx906".
void StoreTarget(Text text, v1::JobOptions& to) {
  for (std::string_view word : Words(text)) {
    if (word.starts_with("-mcpu=") || word.starts_with("-arch=")) word.remove_prefix(6);
    if (word.starts_with('-')) throw InputError("{} is not known; name a chip with -mcpu=", word);
    if (word == "rocm" || word == "hip" || word == "cuda" || word == "opencl") {
      if (to.device().empty()) to.set_device(ParseDevice(word));
    } else {
      to.set_gpu(ValidUtf8(word));
    }
  }
}

Flags TvmcFlags(v1::JobOptions& to) {
  const auto limit = [](Text text) { return ParseWhole(text, 1, UINT32_MAX); };
  return InGroup(
      "As in tvmc",
      {{"--early-stopping", "N", "End a task's search after N trials with no new leader",
        [&to](Text text) { to.set_early_stopping(ParseWhole(text, 1)); }},
       {"--max-threads-per-block", "N", "A limit below the device's own",
        [&to, limit](Text text) { to.set_max_threads_per_block(limit(text)); }},
       {"--max-shared-memory-per-block", "BYTES", "A limit below the device's own",
        [&to, limit](Text text) { to.set_max_shared_bytes(limit(text)); }},
       {.name = "--number,--repeat,--min-repeat-ms",
        .value_name = "N",
        .help = "Not needed: a candidate is timed until its time is steady",
        .store =
            [told = false](Text text) mutable {
              ParseWhole(text, 0);
              if (std::exchange(told, true)) return;
              Tell(
                  "note: --number, --repeat and --min-repeat-ms change nothing, since each "
                  "candidate is timed until its time is steady");
            },
        .repeated = true}});
}

}  // namespace

Flags TargetFlag(Options& options) {
  return {{"--target", "TARGET", "rocm, cuda or opencl, or a chip such as gfx942",
           [&options](Text text) { StoreTarget(text, options.tuning); }}};
}

Flags InputFlags(Options& options) {
  return Flags{{.name = "INPUT,--gemm_size_file",
                .value_name = "FILE",
                .help = "A kernel job, an ONNX model, a list of GEMMs, or logs of GEMMs or "
                        "convolutions",
                .store = Onto(options.inputs),
                .repeated = true},
               {"--strict", "", "Fail if any of the input is skipped", Raise(options.strict)},
               {"--desired-layout", "LAYOUT", "NCHW or NHWC, in place of a MIOpen log's own",
                [&options](Text text) {
                  options.layout =
                      static_cast<v1::Convolution::Layout>(ParseChoice(text, {"nhwc", "nchw"}));
                }}} +
         GemmFlagsOf(options.gemm) + ModelFlags(options);
}

Flags SearchFlags(Options& options) {
  v1::JobOptions& to = options.tuning;
  return {{"--trials", "N", "The most trials, over all tasks",
           [&to](Text text) { to.set_trials(ParseWhole(text, 1)); }},
          {"--seed", "N", "Seeds the search and the inputs (default 0)",
           [&to](Text text) { to.set_seed(ParseWhole(text, 0)); }},
          {"--policy", "NAME", "model (the default), random or exhaustive",
           [&to](Text text) { to.set_policy(ParsePolicy(text)); }},
          {.name = "--prior",
           .value_name = "FILE",
           .help = "Times measured elsewhere, as CSV, T4 or a Kernel Tuner cache",
           .store = Onto(options.priors),
           .repeated = true}};
}

Flags TuningFlags(Options& options) {
  v1::JobOptions& to = options.tuning;
  return InputFlags(options) + SearchFlags(options) +
         Flags{{"--time", "TIME", "How long to search: 90, 60s, 5m or 1h",
                [&to](Text text) { to.set_seconds(ParseDuration(text)); }},
               {"--timeout", "SECONDS",
                "The deadline of one launch (default: scaled from the baseline)",
                [&to](Text text) { to.set_launch_timeout_seconds(ParseDuration(text)); }},
               {"--fresh", "", "Ignore stored results", [&to](Text) { to.set_fresh(true); }},
               {"--cold", "", "Time with the inputs out of the cache",
                [&to](Text) { to.set_timing(v1::TIMING_COLD); }},
               {"--rivals", "WHICH", "all (the default), own or library: whose kernels compete",
                [&to](Text text) {
                  to.set_rivals(static_cast<v1::JobOptions::Rivals>(
                      ParseChoice(text, {"all", "own", "library"})));
                }}} +
         LibraryFlag(options) + DeviceFlag(options) + TargetFlag(options) + PlacementFlags(to) +
         TvmcFlags(to);
}

}  // namespace tuner
