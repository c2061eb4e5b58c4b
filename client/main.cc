#include <CLI/CLI.hpp>

#include "client/cluster_commands.h"
#include "client/commands.h"
#include "client/formats/text.h"
#include "client/gemm_flags.h"
#include "client/option_values.h"
#include "client/terminal.h"
#include "common/base/error.h"
#include "common/base/version.h"
#include "common/data/names.h"
#include "common/rpc/logging.h"

namespace tuner {
namespace {

constexpr uint32_t kMaxSamples = 1000;

// Adds one command's arguments, each of which is stored in `options`.
class Command {
 public:
  Command(CLI::App& app, Options& options) : app_(app), options_(options) {
    CLI::Option* server = Add("--server", "ADDR", "A running tuner-server: unix:PATH or HOST:PORT",
                              [](Options& to, Text text) { to.location.server = text; });
    CLI::Option* credential =
        Add("--credential", "FILE", "For TCP (default: TUNER_CREDENTIAL, or what join saved)",
            [](Options& to, Text text) { to.location.credential = text; });
    Add("--db", "FILE", "Work locally, on this database", [](Options& to, Text text) {
      to.location.database = text;
    })->excludes(server, credential);
  }

  Command& Input(const std::string& help) {
    Add("INPUT", "", help, [](Options& to, Text text) { to.input = text; })->required();
    return *this;
  }

  Command& Input() {
    Add("INPUT,--gemm_size_file", "FILE",
        "A kernel job, a list of GEMMs, or a log with MIOpenDriver lines",
        [](Options& to, Text text) { to.input = text; });
    for (const GemmFlag& flag : AllGemmFlags()) {
      if (flag.value_name != nullptr) {
        Add(flag.name, flag.value_name, flag.help, flag.store)->group("GEMM");
      } else {
        app_.add_flag_callback(
                flag.name, [&flag, &to = options_] { flag.store(to, ""); }, flag.help)
            ->group("GEMM");
      }
    }
    return *this;
  }

  Command& Job(bool required = true) {
    Add("JOB", "", "The job's number", [](Options& to, Text text) {
      to.job = ParseWhole(text, 0);
    })->required(required);
    return *this;
  }

  Command& Json() {
    app_.add_flag("--json", options_.json, "Print JSON");
    return *this;
  }

  Command& Output() {
    Add("--output", "FILE", "Also write the JSON to this file",
        [](Options& to, Text text) { to.output = text; });
    return Json();
  }

  Command& Device() {
    Add("--device", "DEVICE", "hip, cuda or opencl, or one of them such as hip:1",
        [](Options& to, Text text) {
          const DeviceSelector device = DeviceSelector::Parse(text);
          to.tuning.set_device(Name(device.backend) +
                               (device.index ? fmt::format(":{}", *device.index) : ""));
        });
    return *this;
  }

  Command& Search() {
    Add("--trials", "N", "The most trials, over all tasks",
        [](Options& to, Text text) { to.tuning.set_trials(ParseWhole(text, 1)); });
    Add("--seed", "N", "Seeds the search and the inputs (default 0)",
        [](Options& to, Text text) { to.tuning.set_seed(ParseWhole(text, 0)); });
    Add("--policy", "NAME", "model (the default), random or exhaustive",
        [](Options& to, Text text) { to.tuning.set_policy(ParsePolicy(text)); });
    return *this;
  }

  Command& Tuning() {
    Input().Search();
    Add("--time", "TIME", "How long to search: 90, 60s, 5m or 1h",
        [](Options& to, Text text) { to.tuning.set_seconds(ParseDuration(text)); });
    Add("--timeout", "SECONDS", "The deadline of one launch (default: scaled from the baseline)",
        [](Options& to, Text text) { to.tuning.set_launch_timeout_seconds(ParseDuration(text)); });
    v1::JobOptions& tuning = options_.tuning;
    app_.add_flag_callback(
        "--fresh", [&tuning] { tuning.set_fresh(true); }, "Ignore stored results");
    app_.add_flag_callback(
        "--cold", [&tuning] { tuning.set_timing(v1::TIMING_COLD); },
        "Flush the cache before each timed run");
    app_.add_flag_callback(
        "--each-model", [&tuning] { tuning.set_each_model(true); },
        "Tune for each model of device that the workers have");
    app_.add_option_function<int32_t>(
            "--priority", [&tuning](int32_t priority) { tuning.set_priority(priority); },
            "Jobs with a higher one go first (default 0)")
        ->type_name("N");
    Add("--gpu", "MODEL", "Only this chip or product, such as gfx942 or MI300X",
        [](Options& to, Text text) { to.tuning.set_gpu(ValidUtf8(text)); });
    Add("--rocm", "VERSION", "Only this release of ROCm, such as 6 or 6.3",
        [](Options& to, Text text) { to.tuning.set_rocm(ValidUtf8(text)); });
    return Device().Output();
  }

  Command& Target() {
    Add("--target", "CHIP", "Such as gfx906, sm_90 or mi300x (default: a worker's device)",
        [](Options& to, Text text) { to.target = ValidUtf8(text); });
    Add("--samples", "N", "Configurations to compile for each task (default 4)",
        [](Options& to, Text text) { to.samples = ParseWhole(text, 1, kMaxSamples); });
    return *this;
  }

  Command& History() {
    Add("--in-flight", "K", "A result arrives K choices later",
        [](Options& to, Text text) { to.in_flight = ParseWhole(text, 0, UINT32_MAX); });
    app_.add_option("--prior", options_.priors, "Another device's records; may be repeated")
        ->type_name("FILE")
        ->allow_extra_args(false);
    return *this;
  }

  Command& Destination() {
    Add("FILE", "", "The new database; its blobs go to FILE.blobs", [](Options& to, Text text) {
      to.output = text;
    })->required();
    return *this;
  }

  Command& Age() {
    Add("--older-than", "AGE", "Since the job ended, such as 30d or 12h",
        [](Options& to, Text text) { to.older_than = text; })
        ->required();
    app_.add_flag("--dry-run", options_.dry_run, "Only count what would go");
    return *this;
  }

  Command& Hangs() {
    app_.add_flag("--hangs", options_.hangs, "Also run a kernel that outlasts its deadline");
    return *this;
  }

 private:
  using Text = const std::string&;

  CLI::Option* Add(Text name, Text value_name, Text help, void (*store)(Options&, Text)) {
    const auto parse = [&options = options_, name, store](Text text) {
      try {
        // An unset variable in a script must not quietly select the default.
        if (text.empty()) throw InputError("the value is empty");
        store(options, text);
      } catch (const InputError& error) {
        throw InputError("{}: {}", name, error.what());
      }
    };
    return app_.add_option_function<std::string>(name, parse, help)->type_name(value_name);
  }

  CLI::App& app_;
  Options& options_;
};

// Each runs as soon as the whole command line is parsed.
CLI::App* AddClusterCommands(CLI::App& app, ClusterOptions& options) {
  CLI::App* cluster = app.add_subcommand("cluster", "Make a cluster, and say who is in it");
  cluster->require_subcommand(1);
  const auto add = [&](const char* name, void (*run)(const ClusterOptions&), const char* help) {
    CLI::App* command = cluster->add_subcommand(name, help);
    command->add_option("DIR", options.directory.path, "The cluster's folder")->required();
    return command->callback([&options, run] { run(options); });
  };
  CLI::App* init = add("init", InitCluster, "Make a CA, a server's certificate and credentials");
  init->add_option("--address", options.address, "HOST:PORT, as others will dial it")->required();
  init->add_option("--host", options.hosts, "Another name of the server; may be repeated")
      ->allow_extra_args(false);
  CLI::App* invite = add("invite", Invite, "Make one more credential");
  invite->add_option("NAME", options.name, "Whom it is for")->required();
  invite->add_option("--role", options.role, "worker, submitter, viewer or admin")->required();
  invite->add_option("--output", options.output, "Where to write it (default: in DIR)");
  add("revoke", Revoke, "End a credential, on a running server too")
      ->add_option("NAME", options.name, "As \"cluster list\" shows it")
      ->required();
  add("list", ListMembers, "List the credentials");
  return cluster;
}

int Run(int argc, char** argv) {
  CLI::App app("Tunes GPU kernels.", "tunectl");
  app.set_version_flag("--version", fmt::format("tunectl {}", kVersion));
  app.require_subcommand(1);

  Options options;
  int (*chosen)(const Options&) = nullptr;
  std::vector<std::string_view> names;
  const auto add = [&](const char* name, int (*run)(const Options&), const char* help) {
    names.emplace_back(name);
    return Command(*app.add_subcommand(name, help)->callback([&, run] { chosen = run; }), options);
  };
  add("tune", Tune, "Submit a job and watch it; Ctrl-C pauses it").Tuning();
  add("submit", Submit, "Submit a job to a server, and print its number").Tuning();
  add("watch", Watch, "Show a job's progress, then its results").Job().Output();
  add("resume", Resume, "Continue a paused, cancelled or failed job").Job().Output();
  add("cancel", Cancel, "Stop a job, and keep its trials").Job().Json();
  add("jobs", ListJobs, "List the jobs").Json();
  add("trials", ListTrials, "List a job's trials").Job().Json();
  add("best", ListBest, "List the verified winners, or one job's results").Job(false).Json();
  add("workers", ListWorkers, "List the workers and their devices").Json();
  add("check", Check, "Validate a job and compile a sample, with no GPU").Input().Target().Json();
  add("doctor", Doctor, "Provoke each kind of fault on this host").Device().Hangs().Json();
  add("backup", Backup, "Copy the database and its blobs, while jobs run").Destination();
  add("prune", Prune, "Remove old jobs and their trials, and keep the winners").Age().Json();
  add("replay", Replay, "Run the search on a recorded space")
      .Input("A CSV file of measured configurations")
      .Search()
      .History();
  add("health", Health, "Ask whether the server is serving");
  add("join", Join, "Save a cluster's address and credential").Input("A credential file");
  ClusterOptions cluster;
  const CLI::App* cluster_command = AddClusterCommands(app, cluster);
  names.emplace_back("cluster");

  if (argc > 1 && argv[1][0] != '-' && std::ranges::count(names, argv[1]) == 0) {
    throw InputError("unknown command \"{}\"; {}", argv[1], Suggest(argv[1], names));
  }
  try {
    app.parse(RespellGemmFlags(argc, argv));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const auto parsed = app.get_subcommands();
    throw InputError("{}; see \"tunectl {}--help\"", error.what(),
                     parsed.empty() ? "" : parsed.front()->get_name() + " ");
  }
  if (cluster_command->parsed()) return kExitSuccess;
  SilenceGrpc();
  // The doctor examines this host, and does not provoke faults in a fleet unless it is told to.
  const bool is_named = !options.location.server.empty() || !options.location.credential.empty();
  if (chosen != Join && (chosen != Doctor || is_named)) {
    options.location.Resolve(SavedCredentialPath(Role::kSubmitter));
  }
  return chosen(options);
}

}  // namespace
}  // namespace tuner

int main(int argc, char** argv) {
  try {
    return tuner::Run(argc, argv);
  } catch (const std::exception& error) {
    tuner::Tell(fmt::format("tunectl: {}", error.what()));
    const bool bad_input = dynamic_cast<const tuner::InputError*>(&error) != nullptr;
    return bad_input ? tuner::kExitBadInput : tuner::kExitFailure;
  }
}
