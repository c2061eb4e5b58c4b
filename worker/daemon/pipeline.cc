#include "worker/daemon/pipeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "common/base/statistics.h"
#include "common/data/elements.h"
#include "common/data/steps.h"
#include "common/device/limits.h"
#include "worker/daemon/command_lease.h"

namespace tuner {
namespace {

using Failed = v1::LeaseResult::Failed;
using Buffers = google::protobuf::RepeatedPtrField<v1::Buffer>;

Failed MakeFailed(v1::Outcome outcome, const std::string& detail) {
  Failed failed;
  failed.set_outcome(outcome);
  failed.set_detail(detail);
  return failed;
}

// With the copies that the runner keeps of them.
double DeviceBytes(const Buffers& buffers) {
  double bytes = 0;
  for (const v1::Buffer& buffer : buffers) {
    const int copies = buffer.role() == v1::Buffer::ROLE_IN_OUT   ? 3
                       : buffer.role() == v1::Buffer::ROLE_OUTPUT ? 2
                                                                  : 1;
    bytes += static_cast<double>(SizeOf(buffer)) * copies;
  }
  return bytes;
}

// One program on its way from source to binaries that are known to fit the device.
class Build {
 public:
  // Starts compiling, unless the program cannot fit whatever it compiles to.
  Build(const v1::Program& program, const v1::Problem& problem, const v1::DeviceProfile& target,
        Compilers& compilers, bool with_assembly = false)
      : program_(program), target_(target) {
    const double bytes = DeviceBytes(problem.buffers()) + DeviceBytes(program.buffers());
    if (target.memory_bytes() > 0 && bytes > static_cast<double>(target.memory_bytes())) {
      failed_ =
          MakeFailed(v1::OUTCOME_OVER_LIMIT,
                     fmt::format("its buffers and their checks need {:.1f} GB, and the device "
                                 "has {:.1f} GB",
                                 bytes / 1e9, target.memory_bytes() / 1e9));
    }
    CheckLaunches();
    if (failed_) return;
    for (const v1::Module& module : program.modules()) {
      pending_.push_back(std::async(std::launch::async, [&, with_assembly] {
        return compilers.Compile(module, target, with_assembly);
      }));
    }
  }

  // Waits for the compilers.
  const std::optional<Failed>& Finish() {
    for (auto& pending : pending_) {
      modules_.push_back(pending.get());
      if (!failed_) failed_ = modules_.back()->failed;
    }
    if (!failed_) {
      Measure();
      CheckLaunches();
    }
    return failed_;
  }

  void CopyBinaries(google::protobuf::RepeatedPtrField<v1::Binary>& to) const {
    for (const auto& module : modules_) *to.Add() = module->binary;
  }

  void Describe(v1::LeaseResult& result) const {
    if (resources_) *result.mutable_resources() = *resources_;
    for (const auto& module : modules_) {
      result.set_compile_seconds(std::max(result.compile_seconds(), module->seconds));
    }
  }

 private:
  const v1::CompiledKernel& KernelOf(const v1::Launch& launch) const {
    if (modules_.empty()) return v1::CompiledKernel::default_instance();
    return modules_.at(launch.module())->binary.kernels().at(static_cast<int>(launch.kernel()));
  }

  void CheckLaunches() {
    for (const auto* steps : {&program_.setup(), &program_.steps()}) {
      for (const v1::Step& step : *steps) {
        if (failed_) return;
        if (!step.has_launch()) continue;
        const v1::Launch& launch = step.launch();
        if (const auto error = SignatureError(launch, KernelOf(launch))) {
          failed_ = MakeFailed(v1::OUTCOME_COMPILE_ERROR, *error);
        } else if (const auto error = FitError(target_, launch, KernelOf(launch))) {
          failed_ = MakeFailed(v1::OUTCOME_OVER_LIMIT, *error);
        }
      }
    }
  }

  void Measure() {
    if (std::ranges::none_of(program_.steps(), &v1::Step::has_launch)) return;
    v1::Resources& most = resources_.emplace();
    most.set_occupancy(1);
    for (const v1::Step& step : program_.steps()) {
      if (!step.has_launch()) continue;
      const v1::CompiledKernel& kernel = KernelOf(step.launch());
      most.set_registers(std::max(most.registers(), kernel.registers()));
      most.set_spills(std::max(most.spills(), kernel.spills()));
      most.set_scratch_bytes(std::max(most.scratch_bytes(), kernel.scratch_bytes()));
      most.set_shared_bytes(
          std::max(most.shared_bytes(), kernel.shared_bytes() + step.launch().shared_bytes()));
      most.set_occupancy(std::min(most.occupancy(), Occupancy(target_, step.launch(), kernel)));
    }
  }

  const v1::Program& program_;
  const v1::DeviceProfile& target_;
  std::vector<std::future<std::shared_ptr<const Compiled>>> pending_;
  std::vector<std::shared_ptr<const Compiled>> modules_;
  std::optional<Failed> failed_;
  std::optional<v1::Resources> resources_;
};

std::vector<Scratch::Pin> FetchData(const v1::Lease& lease, Scratch& scratch) {
  std::vector<Scratch::Pin> pins;
  const auto fetch = [&](const Buffers& buffers) {
    for (const v1::Buffer& buffer : buffers) {
      if (buffer.fill().has_blob()) pins.push_back(scratch.Blob(buffer.fill().blob()));
      if (!buffer.expected().empty()) pins.push_back(scratch.Blob(buffer.expected()));
    }
  };
  fetch(lease.problem().buffers());
  fetch(lease.problem().reference().buffers());
  for (const v1::Program& program : lease.programs()) fetch(program.buffers());
  return pins;
}

v1::LeaseResult BuildAndRun(const v1::Lease& lease, const v1::DeviceProfile& target,
                            const std::atomic<bool>& revoked, Scratch& scratch,
                            Compilers& compilers, Station* station) {
  Build reference(lease.problem().reference(), lease.problem(), target, compilers);
  std::vector<Build> builds;
  builds.reserve(lease.programs_size());
  for (const v1::Program& program : lease.programs()) {
    builds.emplace_back(program, lease.problem(), target, compilers, lease.compile().assembly());
  }
  std::vector<Scratch::Pin> data;
  if (station != nullptr) data = FetchData(lease, scratch);

  v1::LeaseResult result;
  v1::ChildRequest request;
  v1::ChildRequest::Run& run = *request.mutable_run();
  if (const auto& failed = reference.Finish()) {
    *result.mutable_failed() = *failed;
    return result;
  }
  reference.CopyBinaries(*run.mutable_reference()->mutable_modules());
  for (size_t entry = 0; entry < builds.size() && !result.has_failed(); ++entry) {
    if (const auto& failed = builds[entry].Finish()) {
      *result.mutable_failed() = *failed;
      result.mutable_failed()->set_entry(entry);
    }
    builds[entry].CopyBinaries(*run.add_programs()->mutable_modules());
  }

  if (!result.has_failed() && station == nullptr) {
    auto& binaries = *result.mutable_passed()->mutable_binaries();
    if (lease.compile().binaries() || lease.compile().assembly())
      builds.at(0).CopyBinaries(binaries);
  } else if (!result.has_failed()) {
    *run.mutable_lease() = lease;
    run.set_blob_directory(scratch.blob_directory());
    result = station->Run(request, revoked);
  }
  builds.at(0).Describe(result);
  return result;
}

// Whether a trial's program may yet be in a playoff.
bool Contends(const v1::Lease& lease, const v1::LeaseResult& result) {
  if (!result.has_passed()) return result.has_declined();
  const auto& samples = result.passed().entries(0).samples_us();
  const double best_us = lease.trial().best_us();
  return lease.patient() || best_us == 0 || samples.empty() ||
         Median({samples.begin(), samples.end()}) < 1.05 * best_us;
}

}  // namespace

v1::LeaseResult Perform(const v1::Lease& lease, const std::atomic<bool>& revoked, Scratch& scratch,
                        Compilers& compilers, Station* station) {
  if (revoked) return Decline("revoked");
  if (station != nullptr) station->Warm();
  if (lease.programs(0).has_command())
    return PerformCommands(lease, revoked, scratch, compilers, station);
  const v1::DeviceProfile& target =
      station != nullptr ? station->device().profile() : lease.compile().target();
  v1::LeaseResult result = BuildAndRun(lease, target, revoked, scratch, compilers, station);

  // The module of the first timed step is the one that differs from candidate to candidate.
  const v1::Program& program = lease.programs(0);
  const auto first = std::ranges::find_if(program.steps(), &v1::Step::has_launch);
  if (lease.has_trial() && first != program.steps().end() && !HasManyModules(program) &&
      !Contends(lease, result)) {
    compilers.Forget(program.modules(static_cast<int>(first->launch().module())), target);
  }
  return result;
}

}  // namespace tuner
