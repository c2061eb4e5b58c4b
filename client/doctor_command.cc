#include <sys/utsname.h>

#include <map>

#include "client/commands.h"
#include "client/diagnosis.h"
#include "client/follow.h"
#include "client/formats/text.h"
#include "client/json.h"
#include "client/terminal.h"
#include "common/base/error.h"
#include "common/data/names.h"

namespace tuner {
namespace {

constexpr std::string_view kKernel =
#include "client/kernels/doctor.c.inc"
    ;
constexpr std::string_view kJob =
#include "client/kernels/doctor.yaml.inc"
    ;

constexpr double kHangDeadlineSeconds = 1;

std::string DescribeSystem() {
  utsname kernel{};
  uname(&kernel);
  std::string text = fmt::format("{} {} {}", kernel.sysname, kernel.release, kernel.machine);
  const fs::path release = "/etc/os-release";
  const std::string settings = fs::exists(release) ? ReadFile(release) : "";
  constexpr std::string_view kKey = "PRETTY_NAME=";
  for (const std::string_view line : Lines(settings)) {
    if (line.starts_with(kKey)) text += fmt::format(", {}", Trim(line.substr(kKey.size()), "\""));
  }
  return text;
}

Input MakeJob(const std::vector<Probe>& probes, const Options& options) {
  const TemporaryDirectory folder;
  WriteFile(folder.path() / "doctor.c", kKernel);
  WriteFile(folder.path() / "doctor.yaml", kJob);
  Input input = ReadInput(folder.path() / "doctor.yaml");

  auto& cases = *input.spec.mutable_work(0)->mutable_kernel()->mutable_parameters(0);
  cases.clear_values();
  for (const Probe& probe : probes) cases.add_values()->set_text(probe.name);

  v1::JobOptions& tuning = *input.spec.mutable_options();
  tuning.set_device(probes.front().device);
  tuning.set_policy(v1::SEARCH_POLICY_EXHAUSTIVE);
  tuning.set_fresh(true);
  if (options.hangs) tuning.set_launch_timeout_seconds(kHangDeadlineSeconds);
  return input;
}

void Examine(Session& session, const v1::DeviceInfo& device, const Options& options,
             Diagnosis& diagnosis) {
  Tell(fmt::format("provoking faults on {}", device.id()));
  std::vector<Probe> probes = PlanProbes(device, options.hangs);
  const uint64_t id = session->Submit(MakeJob(probes, options));
  const auto [job, lacking] = Follow(session, id, OnInterrupt::kPause);
  session->ListTrials(id, [&](const v1::TrialPage& page) {
    for (const v1::Trial& trial : page.trials()) {
      for (Probe& probe : probes) {
        if (Describe(trial.config()) != "CASE=" + probe.name) continue;
        probe.actual = trial.verdict().outcome();
        probe.detail = trial.verdict().detail();
      }
    }
  });
  diagnosis.probes.insert(diagnosis.probes.end(), probes.begin(), probes.end());
  if (job.state() != v1::STATE_DONE) {
    diagnosis.problems.push_back(
        fmt::format("{}: the job is {}: {}", device.id(), Name(job.state()),
                    lacking.empty() ? job.message() : "it needs " + lacking));
  }
}

Diagnosis Diagnose(const Options& options) {
  Session session(options.location, Storage::kTemporary);
  Diagnosis diagnosis{session->server().version(), DescribeSystem()};
  const std::string& wanted = options.tuning.device();
  const auto is_wanted = [&](const v1::WorkerStatus::Device& device) {
    return wanted.empty() || DeviceSelector::Parse(wanted).Matches(device.info().id());
  };
  try {
    session->NeedWorker(wanted);
  } catch (const InputError& error) {
    if (!wanted.empty()) throw;
    // A host without a device is what this report is for.
    diagnosis.problems.emplace_back(error.what());
  }

  // A job names a device but not a worker, so hosts that share a name for one are examined once.
  std::map<std::string, v1::DeviceInfo> devices;
  diagnosis.workers = session->ListWorkers();
  for (const v1::WorkerStatus& worker : diagnosis.workers.workers()) {
    for (const v1::WorkerStatus::Device& device : worker.devices()) {
      if (is_wanted(device) && device.broken().empty() && device.occupied().empty()) {
        devices.emplace(device.info().id(), device.info());
      }
    }
  }
  if (devices.empty()) diagnosis.problems.emplace_back("There is no working device to examine.");
  for (const auto& [id, device] : devices) Examine(session, device, options, diagnosis);

  // A fault may have broken one since.
  diagnosis.workers = session->ListWorkers();
  for (const v1::WorkerStatus& worker : diagnosis.workers.workers()) {
    for (const v1::WorkerStatus::Device& device : worker.devices()) {
      if (is_wanted(device) && !device.broken().empty()) {
        diagnosis.problems.push_back(
            fmt::format("{}/{} is broken.", worker.name(), device.info().id()));
      }
    }
  }
  return diagnosis;
}

}  // namespace

int Doctor(const Options& options) {
  const Diagnosis diagnosis = Diagnose(options);
  Print(options.json ? DoctorJson(diagnosis) : RenderDiagnosis(diagnosis));
  return diagnosis.Healthy() ? kExitSuccess : kExitFailure;
}

}  // namespace tuner
