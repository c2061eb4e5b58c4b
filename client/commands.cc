#include "client/commands.h"

#include "client/cluster_commands.h"
#include "client/formats/text.h"
#include "client/option_values.h"
#include "client/tuning_flags.h"

namespace tuner {
namespace {

using Text = const std::string&;

constexpr uint32_t kMaxSamples = 1000;

Command Make(Options& options, const char* name, int (*run)(const Options&), const char* help,
             const char* examples, const Flags& flags) {
  return {name, help, examples, flags + LocationFlags(options),
          [&options, run] { return run(options); }};
}

Commands JobCommands(Options& o) {
  const Flags results =
      OutputFlag(o, "Also write the JSON to this file, as the job's records") + JsonFlag(o);
  return {Make(o, "tune", Tune, "Submit a job and watch it; Ctrl-C pauses it",
               "tunectl tune scale.hip.yaml --trials 50\n"
               "tunectl tune -m 128 -n 3072 -k 768 -col_b --time 10s\n"
               "tunectl tune tunableop_untuned*.csv --output records.json\n"
               "tunectl tune --target rocm --output records.json model.onnx",
               TuningFlags(o) + results),
          Make(o, "submit", Submit, "Submit a job to a server, and print its number",
               "tunectl submit gemms.yaml --server unix:/run/tuner/socket --wait 5m",
               TuningFlags(o) + results),
          Make(o, "watch", Watch, "Show a job's progress, then its results", "tunectl watch 7",
               JobArgument(o) + results),
          Make(o, "resume", Resume, "Continue a paused, cancelled or failed job",
               "tunectl resume 7", JobArgument(o) + LibraryFlag(o) + results),
          Make(o, "cancel", Cancel, "Stop a job, and keep its trials", "tunectl cancel 7",
               JobArgument(o) + JsonFlag(o))};
}

Commands ListCommands(Options& o) {
  return {Make(o, "jobs", ListJobs, "List the jobs", "tunectl jobs --json", JsonFlag(o)),
          Make(o, "trials", ListTrials, "List a job's trials", "tunectl trials 7",
               JobArgument(o) + JsonFlag(o)),
          Make(o, "best", ListBest, "List the verified winners, or one job's results",
               "tunectl best\ntunectl best 7 --json", JobArgument(o, false) + JsonFlag(o)),
          Make(o, "workers", ListWorkers, "List the workers and their devices", "tunectl workers",
               JsonFlag(o))};
}

Commands ResultCommands(Options& o) {
  const Flags verify = {
      {"INPUT", "FILE", "A kernel job's file, if the database does not hold its sources",
       Onto(o.inputs)},
      {"--max-regression", "PERCENT", "How much slower a winner may have become (default 3%)",
       [&o](Text text) { o.max_regression = ParsePercentage(text); }}};
  const Flags trial = {{"TRIAL", "N", "The trial's number, as `trials` and `report` show it",
                        [&o](Text text) { o.trial = ParseWhole(text, 1); }, true}};
  return {
      Make(o, "report", Report, "Write a page about a job", "tunectl report 7 --output report.html",
           JobArgument(o) + OutputFlag(o, "The page (default: stdout)")),
      Make(o, "rerun", Rerun, "Run one trial again, and keep its source and assembly",
           "tunectl rerun 7 123 --output trial",
           JobArgument(o) + trial + DeviceFlag(o) + LibraryFlag(o) +
               OutputFlag(o, "A new folder for its files (default: trial-JOB-TRIAL)")),
      Make(o, "verify", Verify, "Check and time stored winners again",
           "tunectl verify records.json --max-regression 3%",
           InputArgument(o, "RECORDS", "What `tune --output` wrote, or a job's number") + verify +
               DeviceFlag(o) + LibraryFlag(o) + JsonFlag(o))};
}

Commands TestingCommands(Options& o) {
  const Flags target = {
      {"--target", "CHIP", "Such as gfx906, sm_90 or mi300x (default: a worker's device)",
       [&o](Text text) { o.target = ValidUtf8(text); }},
      {"--samples", "N", "Configurations to compile for each task (default 4)",
       [&o](Text text) { o.samples = ParseWhole(text, 1, kMaxSamples); }}};
  const Flags hangs = {
      {"--hangs", "", "Also run a kernel that outlasts its deadline", Raise(o.hangs)}};
  const Flags in_flight = {{"--in-flight", "K", "A result arrives K choices later",
                            [&o](Text text) { o.in_flight = ParseWhole(text, 0, UINT32_MAX); }}};
  Command doctor = Make(o, "doctor", Doctor, "Provoke each kind of fault on this host",
                        "tunectl doctor --device hip:0", DeviceFlag(o) + hangs + JsonFlag(o));
  // It examines this host, and does not provoke faults in a fleet unless it is told to.
  doctor.uses_saved_server = false;
  const Command init = {
      "init",
      "Write a job for a kernel, from its source",
      "tunectl init kernel.hip\ntunectl init kernels.cu --kernel blur --output blur.yaml",
      InputArgument(o, "SOURCE", "A .hip, .cu or .cl file") +
          Flags{{"--kernel", "NAME", "Which kernel, if it has several", Into(o.kernel)}} +
          OutputFlag(o, "The new job (default: SOURCE.yaml)"),
      [&o] { return Init(o); },
      /*uses_saved_server=*/false};
  return {
      init,
      Make(o, "check", Check, "Validate a job and compile a sample, with no GPU",
           "tunectl check scale.hip.yaml --target gfx90a", InputFlags(o) + target + JsonFlag(o)),
      doctor,
      Make(o, "replay", Replay, "Run the search on a recorded space",
           "tunectl replay space.csv --trials 100 --prior cache.json.gz",
           InputArgument(o, "INPUT", "Measured configurations: CSV, T4 or a Kernel Tuner cache") +
               SearchFlags(o) + in_flight)};
}

Commands ServerCommands(Options& o) {
  Command join =
      Make(o, "join", Join, "Save a cluster's address and credential",
           "tunectl join submitter.json", InputArgument(o, "INPUT", "A credential file"));
  join.uses_saved_server = false;
  return {
      Make(
          o, "backup", Backup, "Copy the database and its blobs, while jobs run",
          "tunectl backup monday.db",
          {{"FILE", "FILE", "The new database; its blobs go to FILE.blobs", Into(o.output), true}}),
      Make(o, "prune", Prune, "Remove old jobs and their trials, and keep the winners",
           "tunectl prune --older-than 30d --dry-run",
           Flags{{"--older-than", "AGE", "Since the job ended, such as 30d or 12h",
                  Into(o.older_than), true},
                 {"--dry-run", "", "Only count what would go", Raise(o.dry_run)}} +
               JsonFlag(o)),
      Make(o, "health", Health, "Ask whether the server is serving", "tunectl health", {}), join};
}

}  // namespace

Commands AllCommands(Options& options) {
  Commands all;
  for (const Commands& part :
       {JobCommands(options), ListCommands(options), ModelCommands(options),
        ExportCommands(options), ResultCommands(options), TestingCommands(options),
        ServerCommands(options), ClusterCommands()}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

}  // namespace tuner
