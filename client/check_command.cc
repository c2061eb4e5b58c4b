#include <fmt/format.h>

#include <algorithm>

#include "client/commands.h"
#include "client/job_input.h"
#include "client/json.h"
#include "client/phrases.h"
#include "client/report.h"
#include "client/table.h"
#include "client/terminal.h"
#include "common/data/names.h"

namespace tuner {
namespace {

using Task = v1::CheckResponse::Task;

std::string RenderSamples(const Task& task) {
  Table table(
      {"OUTCOME", ">REGISTERS", ">SPILLS", ">SCRATCH", ">SHARED", ">OCCUPANCY", "CONFIGURATION"});
  std::string last_detail;
  for (const v1::CheckResponse::Sample& sample : task.samples()) {
    const v1::Verdict& verdict = sample.verdict();
    const v1::Resources& used = verdict.resources();
    // A compiler that reports no registers reports no spills either.
    const auto known = [&](const std::string& text) { return used.registers() > 0 ? text : ""; };
    table.Add(
        {Name(verdict.outcome()), known(fmt::to_string(used.registers())),
         known(fmt::to_string(used.spills())), known(fmt::format("{} B", used.scratch_bytes())),
         known(fmt::format("{} B", used.shared_bytes())),
         used.occupancy() > 0 ? fmt::format("{:.0f}%", 100 * used.occupancy()) : "",
         Describe(sample.config())},
        verdict.detail() == last_detail ? "" : verdict.detail());
    last_detail = verdict.detail();
  }
  return table.Render();
}

std::string RenderCheck(const v1::CheckResponse& check) {
  std::string text = "target: " + Printable(DescribeDevice(check.profile())) + "\n";
  for (const Task& task : check.tasks()) {
    text += fmt::format("\n{}: {}{:.0f} valid configurations of {:.0f}\n", Printable(task.name()),
                        task.valid_is_exact() ? "" : "about ", task.valid(), task.combinations());
    for (const std::string& note : task.notes()) text += PrintableLines("note: " + note);
    text += RenderSamples(task);
  }
  return text;
}

// Other candidates may fail, as they would in tuning.
bool DefaultFails(const Task& task) {
  return !task.samples().empty() && task.samples(0).verdict().outcome() != v1::OUTCOME_OK;
}

}  // namespace

int Check(const Options& options) {
  const Input input = ReadJob(options);
  v1::CheckResponse check;
  {
    const Session session(options.location, Storage::kTemporary);
    session->NeedWorker(options.target.empty() ? "" : "none");
    check = session->Check(input, options.target, options.samples);
  }
  Print(options.json ? CheckJson(check, input.spec)
                     : RenderCheck(check) + RenderSkipped(input.spec.skipped()));
  const auto failed = std::ranges::find_if(check.tasks(), DefaultFails);
  if (failed == check.tasks().end()) return kExitSuccess;
  Tell(fmt::format("the default configuration of {} cannot run on this target", failed->name()));
  return kExitFailure;
}

}  // namespace tuner
