#include <fmt/format.h>

#include "client/commands.h"
#include "client/export_builds.h"
#include "client/phrases.h"
#include "client/records.h"
#include "client/remeasure.h"
#include "client/terminal.h"
#include "common/base/error.h"
#include "common/data/names.h"

namespace tuner {
namespace {

v1::Trial FindTrial(Session& session, uint64_t job, uint64_t number) {
  std::optional<v1::Trial> found;
  uint64_t seen = 0;
  session->ListTrials(job, [&](const v1::TrialPage& page) {
    for (const v1::Trial& trial : page.trials()) {
      if (++seen == number) found = trial;
    }
  });
  if (!found) throw InputError("job {} has only {}", job, Count(seen, "trial"));
  return *found;
}

void Save(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  WriteFile(path, bytes);
}

void SaveModule(const fs::path& folder, const v1::Module& module, const Blobs& sources) {
  for (const v1::SourceTree::File& file : module.source().files()) {
    const auto content = sources.find(file.content());
    if (content == sources.end()) {
      Tell(fmt::format("{} is not kept: only an admin may read a user's files", file.path()));
    } else if (StaysInside(file.path())) {
      Save(folder / "source" / file.path(), content->second);
    }
  }
  std::string macros;
  for (const v1::Module::Macro& macro : module.macros()) {
    macros += fmt::format("#define {} {}\n", macro.name(), macro.body());
  }
  Save(folder / "macros.h", macros);
}

void Keep(Session& session, const v1::Record& record, const v1::Configuration& config,
          const fs::path& folder) {
  v1::BuildRequest request;
  *request.mutable_profile() = record.task().device().profile();
  request.set_compile(true);
  request.set_assembly(true);
  v1::BuildRequest::Item& item = *request.add_items();
  *item.mutable_work() = record.work();
  *item.mutable_config() = config;
  Blobs sources;
  const v1::Built built = BuildPrograms(session, request, sources).at(0);

  Save(folder / "program.txt", built.program().Utf8DebugString());
  if (built.has_failure()) Save(folder / "compiler.log", built.failure().detail());
  for (int index = 0; index < built.program().modules_size(); ++index) {
    const fs::path module = folder / fmt::format("module{}", index);
    SaveModule(module, built.program().modules(index), sources);
    if (index >= built.binaries_size()) continue;
    const v1::Binary& binary = built.binaries(index);
    Save(module / "kernel.bin", binary.code());
    Save(module / "flags.txt", fmt::format("{}\n", fmt::join(binary.flags(), "\n")));
    if (!binary.assembly().empty()) Save(module / "kernel.s", binary.assembly());
  }
  Tell(fmt::format("its files are in {}", folder.string()));
}

std::string Describe(const v1::Verdict& verdict) {
  return Name(verdict.outcome()) +
         (verdict.outcome() == v1::OUTCOME_OK ? ", " + FormatTime(verdict.time_us()) : "");
}

}  // namespace

int Rerun(const Options& options) {
  const fs::path folder = options.output.empty()
                              ? fs::path(fmt::format("trial-{}-{}", *options.job, options.trial))
                              : options.output;
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    throw InputError("{} exists; name a new folder with --output", folder.string());
  }
  Session session(options.location, Storage::kExisting);
  const Records records = FetchRecords(session, *options.job);
  const v1::Trial trial = FindTrial(session, *options.job, options.trial);
  const auto record = std::ranges::find(records.tasks, trial.task(),
                                        [](const v1::Record& each) { return each.task().name(); });
  if (record == records.tasks.end() || record->work().has_model()) {
    throw InputError("trial {} is of a whole model; `tunectl compile` and `run` repeat that",
                     options.trial);
  }

  Input input;
  input.spec.set_name(fmt::format("rerun {} {}", *options.job, options.trial));
  v1::Work& work = *input.spec.add_work() = record->work();
  work.clear_only();
  *work.add_only() = trial.config();
  const Remeasured now = Remeasure(session, std::move(input), records.job.options(), record->task(),
                                   options.tuning.device());
  const auto& libraries = record->task().device().libraries();
  if (!record->work().has_command() &&
      std::ranges::count(libraries, trial.config().family(), &v1::Library::name) == 0) {
    Keep(session, *record, trial.config(), folder);
  }

  const std::optional<v1::Verdict> verdict = now.VerdictOf(0, trial.config());
  if (!verdict) throw Error("it did not run: {}", now.job.tasks(0).message());
  Print(PrintableLines(fmt::format("{} with {}\nthen: {}\nnow:  {}", trial.task(),
                                   Describe(trial.config()), Describe(trial.verdict()),
                                   Describe(*verdict))) +
        PrintableLines(verdict->detail(), "  "));
  return verdict->outcome() == v1::OUTCOME_OK ? kExitSuccess : kExitFailure;
}

}  // namespace tuner
