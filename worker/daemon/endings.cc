#include "worker/daemon/endings.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <csignal>
#include <span>

#include "common/base/text.h"

namespace tuner {
namespace {

struct Report {
  // In lower case: both the case and the log prefix vary between ROCm's versions.
  std::string_view text;
  v1::Outcome outcome;
  bool doubtful = false;
};

// The first match counts, so the particular comes before the general.
constexpr std::array kReports = {
    Report{"ecc failure", v1::OUTCOME_CRASH, true},
    Report{"generic hang recovery", v1::OUTCOME_CRASH, true},
    Report{"hw exception", v1::OUTCOME_CRASH, true},
    Report{"gpu memory error", v1::OUTCOME_CRASH, true},
    Report{"memory access fault by gpu", v1::OUTCOME_MEMORY_FAULT},
    Report{"memory fault error", v1::OUTCOME_MEMORY_FAULT},
    // No room for scratch memory, which depends on what else the device holds.
    Report{"aborting with status: 0x1008", v1::OUTCOME_QUEUE_ABORT, true},
    Report{"aborting with error : hsa_status_error_out_of_resources", v1::OUTCOME_QUEUE_ABORT,
           true},
    // Preemption or the device failed.
    Report{"aborting with status: 0x1000", v1::OUTCOME_QUEUE_ABORT, true},
    Report{"aborting with error : hsa_status_error:", v1::OUTCOME_QUEUE_ABORT, true},
    Report{"aborting with status", v1::OUTCOME_QUEUE_ABORT},
    Report{"aborting with error", v1::OUTCOME_QUEUE_ABORT},
};

// These count only if the process then ends: a job's own program gives up on an error that a
// runtime or Triton returned.
constexpr std::array kComplaints = {
    Report{"illegal memory access", v1::OUTCOME_MEMORY_FAULT},
    Report{"error_illegal_address", v1::OUTCOME_MEMORY_FAULT},
    Report{"misaligned address", v1::OUTCOME_MEMORY_FAULT},
    Report{"uncorrectable ecc error", v1::OUTCOME_CRASH, true},
    Report{"out of resource:", v1::OUTCOME_OVER_LIMIT},
    Report{"too many resources requested for launch", v1::OUTCOME_OVER_LIMIT},
    Report{"compilationerror", v1::OUTCOME_COMPILE_ERROR},
    // HIP also logs this, and lives on, if a library lacks code for some other GPU of the host.
    Report{"unable to find code object for all current devices", v1::OUTCOME_COMPILE_ERROR},
};

const Report* FindReport(std::string_view words, std::span<const Report> reports = kReports) {
  const std::string lower = boost::to_lower_copy(std::string(words));
  for (const Report& report : reports) {
    if (lower.find(report.text) != std::string::npos) return &report;
  }
  return nullptr;
}

Ending ClassifyHow(const Answer& answer, bool kernels_run_in_process) {
  if (answer.reply) {
    using Fault = v1::ChildReply::Fault;
    const Fault& fault = answer.reply->fault();
    return {fault.kind() == Fault::KIND_MEMORY ? v1::OUTCOME_MEMORY_FAULT : v1::OUTCOME_CRASH,
            fault.text() + answer.reply->error() + answer.reply->out_of_memory(),
            fault.kind() == Fault::KIND_HARDWARE};
  }
  if (!answer.status) {
    if (IsFatal(answer.words)) return {v1::OUTCOME_CRASH, ""};
    return {v1::OUTCOME_TIMEOUT,
            fmt::format("still running after {:.3g} s", answer.phase.seconds())};
  }
  const int signal = WIFSIGNALED(*answer.status) ? WTERMSIG(*answer.status) : 0;
  const bool is_bad_address = kernels_run_in_process && (signal == SIGSEGV || signal == SIGBUS);
  // These come from outside: a person, or the kernel when memory runs out.
  const bool was_killed = signal == SIGKILL || signal == SIGTERM || signal == SIGINT;
  return {is_bad_address ? v1::OUTCOME_MEMORY_FAULT : v1::OUTCOME_CRASH,
          "the process ended with " + DescribeExit(*answer.status), was_killed};
}

}  // namespace

bool IsFatal(std::string_view words) { return FindReport(words) != nullptr; }

Ending Classify(const Answer& answer, bool kernels_run_in_process) {
  Ending ending = ClassifyHow(answer, kernels_run_in_process);
  const Report* report = FindReport(answer.words);
  if (report == nullptr && answer.status) report = FindReport(answer.words, kComplaints);
  if (report != nullptr) {
    ending.outcome = report->outcome;
    ending.doubtful = report->doubtful;
  }
  ending.detail = Excerpt(Excerpt(answer.words) + "\n" + ending.detail);
  return ending;
}

}  // namespace tuner
