#include "client/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

#include "client/report.h"
#include "client/table.h"
#include "client/terminal.h"
#include "common/base/version.h"
#include "common/data/names.h"

namespace tuner {

bool Probe::AsExpected() const { return actual && std::ranges::count(expected, *actual) > 0; }

std::vector<Probe> PlanProbes(const v1::DeviceInfo& device, bool with_hang) {
  // ROCm's OpenCL names a device by its chip, and faults through the same runtime as HIP.
  const bool amd =
      device.profile().backend() == v1::BACKEND_HIP || device.profile().arch().starts_with("gfx");
  std::vector<v1::Outcome> wild_write = {v1::OUTCOME_MEMORY_FAULT};
  if (amd) wild_write.push_back(v1::OUTCOME_QUEUE_ABORT);
  // OpenCL has no error code for a bad address, so other GPUs report only a lost queue.
  if (!amd && device.profile().backend() == v1::BACKEND_OPENCL && !device.profile().is_cpu()) {
    wild_write.push_back(v1::OUTCOME_CRASH);
  }

  const std::string& id = device.id();
  std::vector<Probe> probes = {
      {id, "RIGHT", {v1::OUTCOME_OK}},
      {id, "WRONG_ANSWER", {v1::OUTCOME_WRONG_RESULT}},
      {id, "UNWRITTEN_ELEMENT", {v1::OUTCOME_WRONG_RESULT}},
      {id, "OVERRUN", {v1::OUTCOME_WRONG_RESULT}},
      {id, "WRITE_TO_INPUT", {v1::OUTCOME_WRONG_RESULT}},
      {id, "WILD_WRITE", wild_write},
      {id, "TRAP", {amd ? v1::OUTCOME_QUEUE_ABORT : v1::OUTCOME_CRASH}},
      {id, "COMPILE_ERROR", {v1::OUTCOME_COMPILE_ERROR}},
      {id, "TOO_MUCH_SHARED", {v1::OUTCOME_OVER_LIMIT}},
  };
  if (with_hang) probes.push_back({id, "HANG", {v1::OUTCOME_TIMEOUT}});
  return probes;
}

bool Diagnosis::Healthy() const {
  return problems.empty() && std::ranges::all_of(probes, &Probe::AsExpected);
}

std::string RenderDiagnosis(const Diagnosis& diagnosis) {
  std::string text = PrintableLines(fmt::format("tunectl {}, server {}\n{}", kVersion,
                                                diagnosis.server_version, diagnosis.system));
  for (const v1::WorkerStatus& worker : diagnosis.workers.workers()) {
    text += "\n" + RenderWorker(worker);
  }
  Table table({"DEVICE", "CASE", "EXPECTED", "ACTUAL", "VERDICT"});
  for (const Probe& probe : diagnosis.probes) {
    std::vector<std::string> expected;
    expected.reserve(probe.expected.size());
    for (const v1::Outcome outcome : probe.expected) expected.push_back(Name(outcome));
    table.Add({probe.device, probe.name, fmt::to_string(fmt::join(expected, " or ")),
               probe.actual ? Name(*probe.actual) : "not run",
               probe.AsExpected() ? "as expected" : "SURPRISE"},
              probe.detail);
  }
  if (!diagnosis.probes.empty()) text += "\n" + table.Render();
  text += "\n";
  for (const std::string& problem : diagnosis.problems) text += PrintableLines(problem);
  return text + (diagnosis.Healthy() ? "Every case ended as expected.\n"
                                     : "Something is wrong: include this report with a bug.\n");
}

}  // namespace tuner
