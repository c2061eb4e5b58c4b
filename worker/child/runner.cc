#include "worker/child/runner.h"

#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "common/base/text.h"
#include "common/data/elements.h"
#include "common/data/names.h"

namespace tuner {
namespace {

constexpr size_t kMaxResidents = 256;
// A brief playoff's problem is seldom seen again, and the next one can use its memory.
constexpr size_t kMaxBriefResidents = 2;

uint64_t Bytes(const google::protobuf::RepeatedPtrField<v1::Buffer>& buffers) {
  uint64_t bytes = 0;
  for (const v1::Buffer& buffer : buffers) bytes += SizeOf(buffer);
  return bytes;
}

}  // namespace

// Keeps every other runner on this host off the device. Waiting for it has no deadline.
class Runner::DeviceLock {
 public:
  explicit DeviceLock(Runner& runner) : fd_(runner.lock_file_.get()) {
    if (flock(fd_, LOCK_EX | LOCK_NB) != 0) {
      runner.watchdog_.Allow(0);
      if (TEMP_FAILURE_RETRY(flock(fd_, LOCK_EX)) != 0) ThrowErrno("cannot lock the device");
    }
    runner.watchdog_.BlameNobody();
  }
  DeviceLock(const DeviceLock&) = delete;
  DeviceLock& operator=(const DeviceLock&) = delete;
  ~DeviceLock() { flock(fd_, LOCK_UN); }

 private:
  int fd_;
};

Runner::Runner(const v1::ChildRequest::Open& request, Descriptor lock_file)
    : lock_file_(std::move(lock_file)) {
  const DeviceSelector selector = DeviceSelector::Parse(request.device());
  device_ = OpenDevice(selector.backend, selector.index.value_or(0));
}

v1::ChildReply Runner::Probe(const v1::ChildRequest::Probe& request) {
  const DeviceLock lock(*this);
  constexpr double kProbeSeconds = 20;
  watchdog_.Allow(kProbeSeconds);
  if (!harness_) harness_ = std::make_unique<Harness>(*device_, request.harness());
  v1::ChildReply reply;
  reply.set_probe_seconds(harness_->Probe());
  reply.set_canary_us(harness_->Canary());
  return reply;
}

void Runner::Forget() {
  contest_.reset();
  residents_.clear();
  if (harness_) harness_->Tidy();
}

Testbed& Runner::FindTestbed(const v1::ChildRequest::Run& request) {
  const std::string problem = request.lease().problem().SerializeAsString();
  const bool is_same = std::exchange(last_problem_, problem) == problem;
  const auto found = std::ranges::find(residents_, problem, &Resident::problem);
  if (found != residents_.end()) {
    // Each run checks its own problem's memory, and no other's.
    if (!is_same && !found->testbed->Intact()) {
      throw Error("an earlier candidate wrote over this problem's inputs");
    }
    residents_.splice(residents_.begin(), residents_, found);
    return *found->testbed;
  }

  // Scratch memory and other programs need room too.
  const uint64_t allowance = device_->info().profile().memory_bytes() / 4;
  uint64_t held = Bytes(request.lease().problem().buffers());
  size_t kept = 0;
  size_t brief = 0;
  residents_.remove_if([&](const Resident& resident) {
    if (resident.is_brief && ++brief >= kMaxBriefResidents) return true;
    held += resident.testbed->device_bytes();
    return held > allowance || ++kept >= kMaxResidents;
  });
  residents_.push_front({problem, std::make_unique<Testbed>(*harness_, watchdog_, request),
                         request.lease().playoff().brief()});
  residents_.front().testbed->Prepare();
  residents_.front().prepared = true;
  return *residents_.front().testbed;
}

v1::ChildReply Runner::Blame(v1::Outcome outcome, std::string_view detail) const {
  v1::ChildReply reply;
  const v1::Phase& phase = watchdog_.phase();
  if (phase.culprit_case() == v1::Phase::CULPRIT_NOT_SET) {
    reply.set_error(Excerpt(detail));
    reply.set_last(true);
    return reply;
  }
  v1::LeaseResult::Failed& failed = *reply.mutable_result()->mutable_failed();
  if (phase.has_entry()) failed.set_entry(phase.entry());
  failed.set_outcome(outcome);
  failed.set_detail(Excerpt(detail));
  return reply;
}

v1::ChildReply Runner::Explain(const DeviceError& error) const {
  using Kind = DeviceError::Kind;
  if (error.kind() == Kind::kRefused) return Blame(v1::OUTCOME_OVER_LIMIT, error.what());
  if (error.kind() == Kind::kBadCode) return Blame(v1::OUTCOME_COMPILE_ERROR, error.what());
  v1::ChildReply reply;
  reply.set_last(true);
  using Fault = v1::ChildReply::Fault;
  reply.mutable_fault()->set_text(Excerpt(error.what()));
  if (error.kind() == Kind::kMemoryFault) reply.mutable_fault()->set_kind(Fault::KIND_MEMORY);
  if (error.kind() == Kind::kHardware) reply.mutable_fault()->set_kind(Fault::KIND_HARDWARE);
  return reply;
}

v1::ChildReply Runner::Attempt(const v1::ChildRequest::Run& request) {
  try {
    contest_ = std::make_unique<Contest>(*harness_, watchdog_, FindTestbed(request), request);
    v1::ChildReply reply;
    *reply.mutable_result()->mutable_passed() = contest_->Run();
    reply.set_canary_us(harness_->Canary());
    return reply;
  } catch (const Failure& failure) {
    v1::ChildReply reply = Blame(failure.outcome(), failure.what());
    if (failure.damage() != Failure::Damage::kNone) reply.set_last(true);
    return reply;
  } catch (const Unsupported& error) {
    return Blame(v1::OUTCOME_COMPILE_ERROR, error.what());
  } catch (const DeviceError& error) {
    // That is nobody's fault, and the next runner starts with nothing else on the device.
    if (error.kind() == DeviceError::Kind::kOutOfMemory) throw;
    return Explain(error);
  }
}

v1::ChildReply Runner::Run(const v1::ChildRequest::Run& request) {
  const DeviceLock lock(*this);
  v1::ChildReply reply = Attempt(request);
  if (reply.last()) return reply;
  // A launch that was refused can leave others queued before it.
  device_->TakeTimes();
  contest_.reset();
  if (!residents_.empty() &&
      (!residents_.front().prepared || !residents_.front().testbed->is_original())) {
    residents_.pop_front();
  }
  return reply;
}

}  // namespace tuner
