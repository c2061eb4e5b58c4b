#include "server/api/metrics.h"

#include <boost/algorithm/string/replace.hpp>

#include "common/base/version.h"
#include "common/data/names.h"

namespace tuner {
namespace {

using Counts = std::map<std::string, uint64_t>;

std::string Heading(std::string_view name, std::string_view help) {
  return fmt::format("# HELP tuner_{0} {1}\n# TYPE tuner_{0} {2}\n", name, help,
                     name.ends_with("_total") ? "counter" : "gauge");
}

std::string Metric(std::string_view name, std::string_view help, uint64_t value) {
  return Heading(name, help) + fmt::format("tuner_{} {}\n", name, value);
}

std::string Metric(std::string_view name, std::string_view help, std::string_view label,
                   const Counts& counts) {
  std::string text = Heading(name, help);
  for (const auto& [key, count] : counts) {
    std::string escaped = boost::replace_all_copy(key, "\\", "\\\\");
    boost::replace_all(escaped, "\"", "\\\"");
    boost::replace_all(escaped, "\n", "\\n");
    text += fmt::format("tuner_{}{{{}=\"{}\"}} {}\n", name, label, escaped, count);
  }
  return text;
}

// A series that is there from the start, at 0, can be alerted on.
template <typename Enum>
Counts ZeroForEach() {
  Counts counts;
  const google::protobuf::EnumDescriptor& values = *google::protobuf::GetEnumDescriptor<Enum>();
  for (int i = 1; i < values.value_count(); ++i) {
    counts[Name(static_cast<Enum>(values.value(i)->number()))] = 0;
  }
  return counts;
}

void Add(Counts& counts, Rows rows) {
  while (rows.Next()) counts[std::string(rows.Bytes(0))] += rows.Integer(1);
}

std::string RenderFleet(const std::vector<v1::WorkerStatus>& workers) {
  Counts devices = {{"working", 0}, {"broken", 0}, {"occupied", 0}};
  Counts broken;
  uint64_t leases = 0;
  uint64_t compilers = 0;
  for (const v1::WorkerStatus& worker : workers) {
    leases += worker.leases();
    compilers += worker.compilers();
    broken.try_emplace(worker.name());
    for (const v1::WorkerStatus::Device& device : worker.devices()) {
      const bool is_broken = !device.broken().empty();
      ++devices[is_broken ? "broken" : device.occupied().empty() ? "working" : "occupied"];
      broken[worker.name()] += is_broken;
    }
  }
  return Metric("workers", "Connected workers.", workers.size()) +
         Metric("compilers", "Compiler processes that they may run.", compilers) +
         Metric("leases", "Leases that they hold.", leases) +
         Metric("devices", "Their devices.", "state", devices) +
         Metric("worker_broken_devices", "Devices that a worker gave up on.", "worker", broken);
}

}  // namespace

Metrics::Metrics(Engine& engine, const Access& access)
    : engine_(engine),
      access_(access),
      counted_(engine.Call([&] { return LastTrial(); })),
      trials_(ZeroForEach<v1::Outcome>()) {}

std::string Metrics::Render() {
  return Metric("build_info", "The server's release.", "version", {{std::string(kVersion), 1}}) +
         engine_.Call([&] { return RenderJobs() + RenderTrials(); }) +
         RenderFleet(engine_.Call([&] { return engine_.dispatcher().fleet().Describe(); })) +
         Metric("refused_requests_total", "Requests refused for their credential or role.",
                access_.refusals());
}

std::string Metrics::RenderJobs() {
  Counts jobs = ZeroForEach<v1::State>();
  Add(jobs, engine_.store().database().Query(
                "SELECT state, count(*) FROM jobs WHERE state != 'pruned' GROUP BY state"));
  uint64_t waiting = 0;
  for (const uint64_t job : engine_.store().RunningJobs()) {
    waiting += !engine_.dispatcher().Glance(job).waiting_for().empty();
  }
  return Metric("jobs", "Stored jobs.", "state", jobs) +
         Metric("jobs_waiting", "Running jobs that no worker can run.", waiting);
}

std::string Metrics::RenderTrials() {
  Add(trials_, engine_.store().database().Query(
                   "SELECT outcome, count(*) FROM trials WHERE id > ? GROUP BY outcome", counted_));
  counted_ = LastTrial();
  return Metric("trials_total", "Trials recorded since the server started.", "outcome", trials_);
}

int64_t Metrics::LastTrial() {
  return engine_.store().database().Query("SELECT coalesce(max(id), 0) FROM trials").Number();
}

}  // namespace tuner
