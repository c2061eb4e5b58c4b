// The commands that start, follow and stop a job.

#include "client/commands.h"
#include "client/figures.h"
#include "client/follow.h"
#include "client/job_input.h"
#include "client/json.h"
#include "client/output_file.h"
#include "client/phrases.h"
#include "client/report.h"
#include "client/terminal.h"
#include "common/base/error.h"
#include "common/rpc/channel.h"

namespace tuner {
namespace {

void CheckOutputOption(const Options& options) {
  if (options.output.empty()) return;
  std::vector<fs::path> inputs = options.inputs;
  inputs.push_back(options.location.database);
  CheckOutput(options.output, inputs);
}

Input Prepare(const Options& options) {
  Input input = ReadJob(options);
  CheckOutputOption(options);
  return input;
}

void Deliver(const Options& options, const std::string& json, const std::string& text) {
  // The file first, since a closed pipe ends the process. The server has the result in any case.
  if (!options.output.empty()) SaveOutput(options.output, json);
  Print(options.json ? json : text);
}

// Empty if the server has gone, as it may have after an interrupt.
std::vector<v1::Work> WorkOf(Session& session, uint64_t job) {
  std::vector<v1::Work> work;
  try {
    session->ListRecords(job, [&](const v1::Record& record) { work.push_back(record.work()); });
  } catch (const UnavailableError&) {
    work.clear();
  }
  return work;
}

int FollowAndReport(Session& session, uint64_t id, OnInterrupt on_interrupt,
                    const Options& options) {
  const auto [job, lacking] = Follow(session, id, on_interrupt);
  if (!lacking.empty()) {
    const std::string message =
        fmt::format("job {} is paused, since it needs {}. To go on where there is one: {}", id,
                    lacking, session.Command("resume", id));
    if (Trials(job) == 0) throw InputError("{}", message);
    Tell(message);
  }
  const bool wants_json = options.json || !options.output.empty();
  Deliver(options, wants_json ? JobJson(job, WorkOf(session, id)) : "", RenderResults(job));

  if (job.state() == v1::STATE_RUNNING) {
    Tell(fmt::format("stopped watching job {}. To watch again: {}", id,
                     session.Command("watch", id)));
  } else if (job.state() == v1::STATE_PAUSED && lacking.empty()) {
    Tell(fmt::format("job {} is paused, and its trials are kept. To go on: {}", id,
                     session.Command("resume", id)));
  } else if (options.json && !IsVerified(job)) {
    Tell(DescribeJob(job) + "\n" + job.message());
  }
  return IsVerified(job) ? kExitSuccess : kExitFailure;
}

void ReportState(const v1::JobStatus& job, const Options& options) {
  Deliver(options, JobJson(job), Printable(DescribeJob(job)) + "\n");
}

}  // namespace

int Tune(const Options& options) {
  Input input = Prepare(options);
  Session session(options.location, Storage::kCreate);
  session.NeedWorker(options.tuning.device());
  const uint64_t job = session->Submit(input);
  input.blobs.clear();
  return FollowAndReport(session, job, OnInterrupt::kPause, options);
}

int Submit(const Options& options) {
  const Input input = Prepare(options);
  const Session session(options.location, Storage::kServed);
  const uint64_t job = session->Submit(input);
  Tell(RenderSkipped(input.spec.skipped()));
  Deliver(options, SubmissionJson(job), fmt::format("{}\n", job));
  return kExitSuccess;
}

int Watch(const Options& options) {
  CheckOutputOption(options);
  Session session(options.location, Storage::kExisting);
  return FollowAndReport(session, *options.job, OnInterrupt::kLeaveRunning, options);
}

int Resume(const Options& options) {
  CheckOutputOption(options);
  Session session(options.location, Storage::kExisting);
  v1::JobStatus job = session->GetJob(*options.job);
  if (job.state() != v1::STATE_DONE) {
    session.NeedWorker(job.options().device());
    job = session->SetState(job.id(), v1::STATE_RUNNING);
  }
  // A local server would exit with this command, and pause the job again.
  if (session.local()) return FollowAndReport(session, job.id(), OnInterrupt::kPause, options);
  ReportState(job, options);
  return kExitSuccess;
}

int Cancel(const Options& options) {
  const Session session(options.location, Storage::kExisting);
  ReportState(session->SetState(*options.job, v1::STATE_CANCELLED), options);
  return kExitSuccess;
}

}  // namespace tuner
