#include "client/json.h"

#include <google/protobuf/util/json_util.h>

#include <map>
#include <nlohmann/json.hpp>

#include "client/figures.h"
#include "client/json_line.h"
#include "common/base/error.h"
#include "common/base/version.h"
#include "common/data/names.h"

namespace tuner {
namespace {

using Json = nlohmann::ordered_json;

Json OrNull(std::optional<double> figure) { return figure ? Json(*figure) : Json(); }

template <typename Range, typename Convert>
Json Array(const Range& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

template <typename Range>
Json Array(const Range& items) {
  return Array(items, std::identity());
}

Json ConfigOf(const v1::Configuration& config) {
  Json json = Json::object();
  for (const auto& setting : config.settings()) {
    const v1::Scalar& value = setting.value();
    json[setting.name()] = value.has_integer() ? Json(value.integer())
                           : value.has_real()  ? Json(value.real())
                                               : Json(value.text());
  }
  return json;
}

Json TimedOf(const v1::Timed& timed) {
  if (timed.ByteSizeLong() == 0) return nullptr;
  return {{"config", ConfigOf(timed.config())},
          {"time_us", timed.time_us()},
          {"family", timed.config().family()}};
}

// Protobuf's own JSON, with the names that the .proto files use.
Json MessageOf(const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string text;
  const auto status = google::protobuf::util::MessageToJsonString(message, &text, options);
  if (!status.ok()) throw Error("{}", std::string(status.message()));
  return Json::parse(text);
}

Json ProfileOf(const v1::DeviceProfile& profile) {
  return {{"backend", Name(profile.backend())},
          {"name", profile.name()},
          {"arch", profile.arch()},
          {"compute_units", profile.compute_units()}};
}

Json DeviceOf(const v1::DeviceInfo& device) {
  Json json = {{"id", device.id()}};
  json.update(ProfileOf(device.profile()));
  json["kind"] = device.kind();
  Json& libraries = json["libraries"] = Json::object();
  for (const v1::Library& library : device.libraries())
    libraries[library.name()] = library.version();
  return json;
}

Json ResourcesOf(const v1::Verdict& verdict) {
  if (!verdict.has_resources()) return nullptr;
  const v1::Resources& resources = verdict.resources();
  return {{"registers", resources.registers()},
          {"spills", resources.spills()},
          {"scratch_bytes", resources.scratch_bytes()},
          {"shared_bytes", resources.shared_bytes()},
          {"occupancy", resources.occupancy()}};
}

Json SkippedOf(const v1::Skipped& skipped) {
  return {{"where", skipped.where()}, {"reason", skipped.reason()}, {"flops", skipped.flops()}};
}

Json TaskOf(const v1::TaskStatus& task) {
  Json baseline = {{"name", task.baseline_name()}, {"time_us", nullptr}};
  if (task.has_baseline()) baseline.update(TimedOf(task.baseline()));
  Json json = {
      {"name", task.name()},
      {"state", Name(task.state())},
      {"weight", task.weight()},
      {"trials", task.trials()},
      {"reused_trials", task.reused_trials()},
      {"outcomes", std::map<std::string, uint64_t>(task.outcomes().begin(), task.outcomes().end())},
      {"baseline", baseline},
      {"best", nullptr}};
  if (task.has_best()) {
    Json& best = json[IsVerified(task) ? "best" : "leader"] = TimedOf(task.best());
    best["gflops"] = OrNull(Gflops(task));
  }
  json.update({{"speedup", OrNull(Speedup(task))},
               {"own_best", TimedOf(task.own_best())},
               {"library_best", TimedOf(task.library_best())},
               {"own_default", TimedOf(task.own_default())},
               {"finalists", Array(task.finalists(), TimedOf)},
               {"flops", task.flops()},
               {"timing", Name(task.timing())},
               {"device", task.has_device() ? DeviceOf(task.device()) : Json()},
               {"toolchain", task.has_device() ? Json(task.device().toolchain()) : Json()},
               {"message", task.message()},
               {"notes", Array(task.notes())}});
  return json;
}

Json HeadOf(uint64_t job) { return {{"format", kJsonFormat}, {"job", std::to_string(job)}}; }

Json SummaryOf(const v1::JobStatus& job) {
  const Total total = WeightedTotal(job);
  Json json = HeadOf(job.id());
  json.update({{"name", job.name()},
               {"state", Name(job.state())},
               {"message", job.message()},
               {"waiting_for", job.waiting_for()},
               {"created", job.created_unix_seconds()},
               {"seconds", job.seconds()},
               {"trials", Trials(job)},
               {"seed", job.options().seed()},
               {"policy", Name(job.options().policy())},
               {"submitter", job.options().submitter()},
               {"version", kVersion},
               {"total",
                {{"baseline_us", OrNull(total.baseline_us)},
                 {"best_us", OrNull(total.best_us)},
                 {"library_best_us", OrNull(total.library_us)},
                 {"own_best_us", OrNull(total.own_us)},
                 {"speedup", OrNull(total.speedup)},
                 {"gflops", OrNull(total.gflops)}}}});
  return json;
}

Json WorkerOf(const v1::WorkerStatus& worker) {
  const auto device_of = [](const v1::WorkerStatus::Device& device) {
    Json json = DeviceOf(device.info());
    json["toolchain"] = device.info().toolchain();
    json["physical_id"] = device.info().physical_id();
    json["broken"] = device.broken().empty() ? Json() : Json(device.broken());
    json["occupied"] = device.occupied().empty() ? Json() : Json(device.occupied());
    return json;
  };
  const auto backend_of = [](int backend) { return Name(static_cast<v1::Backend>(backend)); };
  return {{"name", worker.name()},
          {"version", worker.version()},
          {"pid", worker.pid()},
          {"compilers", worker.compilers()},
          {"compiles_for", Array(worker.compiles_for(), backend_of)},
          {"devices", Array(worker.devices(), device_of)},
          {"leases", worker.leases()},
          {"completed", worker.completed()},
          {"confinement", Array(worker.confinement())},
          {"notes", Array(worker.notes())}};
}

Json SampleOf(const v1::CheckResponse::Sample& sample) {
  return {{"config", ConfigOf(sample.config())},
          {"outcome", Name(sample.verdict().outcome())},
          {"detail", sample.verdict().detail()},
          {"resources", ResourcesOf(sample.verdict())}};
}

Json CheckedTaskOf(const v1::CheckResponse::Task& task) {
  return {{"name", task.name()},          {"combinations", task.combinations()},
          {"valid", task.valid()},        {"valid_is_exact", task.valid_is_exact()},
          {"notes", Array(task.notes())}, {"samples", Array(task.samples(), SampleOf)}};
}

Json ProbeOf(const Probe& probe) {
  return {{"device", probe.device},
          {"case", probe.name},
          {"expected", Array(probe.expected, [](v1::Outcome outcome) { return Name(outcome); })},
          {"outcome", probe.actual ? Json(Name(*probe.actual)) : Json()},
          {"detail", probe.detail},
          {"ok", probe.AsExpected()}};
}

}  // namespace

std::string JobJson(const v1::JobStatus& job, std::span<const v1::Work> work) {
  Json json = SummaryOf(job);
  json["tasks"] = Array(job.tasks(), TaskOf);
  json["skipped"] = Array(job.skipped(), SkippedOf);
  json["skipped_share"] = OrNull(SkippedShare(job));
  if (std::cmp_equal(work.size(), job.tasks_size())) {
    std::map<std::string, const v1::DeviceInfo*> devices;
    for (int index = 0; index < job.tasks_size(); ++index) {
      const v1::TaskStatus& task = job.tasks(index);
      json["tasks"][index]["work"] = MessageOf(work[index]);
      if (task.has_device()) devices[task.device().kind()] = &task.device();
    }
    json["devices"] = Array(devices, [](const auto& entry) { return MessageOf(*entry.second); });
    json["options"] = MessageOf(job.options());
  }
  return JsonLine(json);
}

std::string SubmissionJson(uint64_t job) { return JsonLine(HeadOf(job)); }

std::string JobSummaryJson(const v1::JobStatus& job) { return JsonLine(SummaryOf(job)); }

std::string TaskJson(uint64_t job, const v1::TaskStatus& task) {
  Json json = HeadOf(job);
  json.update(TaskOf(task));
  return JsonLine(json);
}

std::string TrialJson(uint64_t number, const v1::Trial& trial) {
  const v1::Verdict& verdict = trial.verdict();
  return JsonLine(
      {{"task", trial.task()},
       {"config", ConfigOf(trial.config())},
       {"outcome", Name(verdict.outcome())},
       {"time_us", verdict.outcome() == v1::OUTCOME_OK ? Json(verdict.time_us()) : Json()},
       {"detail", verdict.detail()},
       {"family", trial.config().family()},
       {"trial", number},
       {"ran_on", trial.ran_on()},
       {"at_seconds", trial.at_seconds()},
       {"compile_seconds", verdict.compile_seconds()},
       {"resources", ResourcesOf(verdict)}});
}

std::string WorkerJson(const v1::WorkerStatus& worker) { return JsonLine(WorkerOf(worker)); }

std::string CheckJson(const v1::CheckResponse& check, const v1::JobSpec& spec) {
  return JsonLine({{"format", kJsonFormat},
                   {"target", ProfileOf(check.profile())},
                   {"tasks", Array(check.tasks(), CheckedTaskOf)},
                   {"skipped", Array(spec.skipped(), SkippedOf)}});
}

std::string DoctorJson(const Diagnosis& diagnosis) {
  return JsonLine({{"format", kJsonFormat},
                   {"ok", diagnosis.Healthy()},
                   {"version", kVersion},
                   {"server_version", diagnosis.server_version},
                   {"system", diagnosis.system},
                   {"workers", Array(diagnosis.workers.workers(), WorkerOf)},
                   {"probes", Array(diagnosis.probes, ProbeOf)},
                   {"problems", Array(diagnosis.problems)}});
}

}  // namespace tuner
