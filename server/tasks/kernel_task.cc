#include "server/tasks/kernel_task.h"

#include <algorithm>
#include <set>

#include "server/tasks/formulas.h"
#include "server/tasks/kernel_buffers.h"
#include "server/tasks/kernel_program.h"
#include "server/tasks/kernel_space.h"

namespace tuner {
namespace {

using Argument = v1::KernelJob::Argument;

constexpr size_t kMaxArguments = 512;

void AddSharedBuffers(const v1::KernelJob& job, v1::Problem& problem) {
  const std::vector<const Argument*> leaves = Leaves(job.arguments());
  if (leaves.size() > kMaxArguments) {
    throw InputError("{}: a kernel has at most {} arguments", job.where(), kMaxArguments);
  }
  const Scope scope = ScopeOf(job);
  const Scope sizes = BufferScopeOf(job);
  std::set<std::string> names;
  for (const Argument* leaf : leaves) {
    const Argument& argument = *leaf;
    if (!names.insert(argument.name()).second) {
      throw InputError("{}: two arguments are named {}", argument.where(), argument.name());
    }
    if (argument.has_value() || argument.role() == v1::Buffer::ROLE_WORKSPACE) continue;
    if (argument.has_size() && !job.is_t1() &&
        !Formula(argument.size(), scope).expression().variables_used().empty()) {
      throw InputError(
          "{}: the size of {} depends on a parameter, so candidates could not be compared; give "
          "the largest size, or access: workspace",
          argument.size().where(), argument.name());
    }
    *problem.add_buffers() = MakeBuffer(argument, sizes);
  }
}

// The job as it is with its reference in its kernel's place.
v1::KernelJob ReferenceJob(const v1::KernelJob& job) {
  const v1::KernelJob::Reference& reference = job.reference();
  if (reference.kernel().source().language() != job.kernel().source().language()) {
    throw InputError("{}: the reference must be in the kernel's own language",
                     reference.kernel().where());
  }
  v1::KernelJob result = job;
  *result.mutable_kernel() = reference.kernel();
  if (reference.has_launch()) *result.mutable_launch() = reference.launch();
  if (!reference.arguments().empty()) result.clear_arguments();
  const std::vector<const Argument*> leaves = Leaves(job.arguments());
  for (const v1::Formula& name : reference.arguments()) {
    const auto whole = std::ranges::find(job.arguments(), name.text(), &Argument::name);
    const auto member = std::ranges::find(leaves, name.text(), &Argument::name);
    if (whole == job.arguments().end() && member == leaves.end()) {
      throw InputError("{}: the job has no argument named {}", name.where(), name.text());
    }
    *result.add_arguments() = whole != job.arguments().end() ? *whole : **member;
  }
  return result;
}

// Whether any output needs a reference program, having no expected values of its own.
bool NeedsReference(const v1::KernelJob& job, const v1::Problem& problem) {
  int outputs = 0;
  int given = 0;
  const v1::Buffer* random = nullptr;
  for (const v1::Buffer& buffer : problem.buffers()) {
    outputs += buffer.role() != v1::Buffer::ROLE_INPUT;
    given += !buffer.expected().empty();
    if (buffer.fill().has_random()) random = &buffer;
  }
  if (outputs == 0) {
    throw InputError("{}: no argument has access: write or read_write, so nothing could be checked",
                     job.where());
  }
  if (given > 0 && random != nullptr) {
    throw InputError(
        "{}: expected values come from a file, so {} cannot be random; give it a file too",
        job.where(), random->name());
  }
  return given < outputs;
}

// Where a job has several sizes, each has buffers of its own.
std::string SuffixOf(const v1::KernelJob& job, size_t size) {
  return job.other_sizes().empty() ? "" : fmt::format("_of_size_{}", size + 1);
}

}  // namespace

Task MakeKernelTask(const v1::KernelJob& job, const v1::DeviceProfile& device) {
  KernelSpace space = MakeKernelSpace(job, device);
  const std::vector<Value> defaults = space.space->Values(space.baseline);
  Task task{.name = job.name().empty() ? job.kernel().name() : job.name(),
            .baseline = space.baseline,
            .notes = std::move(space.notes)};

  std::vector<KernelLaunch> launches;
  for (const v1::KernelJob* sized : EachSize(job)) {
    const std::string suffix = SuffixOf(job, launches.size());
    launches.emplace_back(*sized, suffix);
    v1::Problem problem;
    AddSharedBuffers(*sized, problem);
    if (NeedsReference(*sized, problem)) {
      KernelLaunch(sized->reference().has_kernel() ? ReferenceJob(*sized) : *sized, suffix)
          .AddTo(*task.problem.mutable_reference(), defaults);
    }
    for (v1::Buffer& buffer : *problem.mutable_buffers()) {
      buffer.set_name(buffer.name() + suffix);
      if (sized == &job) task.shape.push_back(static_cast<double>(buffer.count()));
      *task.problem.add_buffers() = std::move(buffer);
    }
    if (sized->has_flops()) {
      task.flops += (job.other_sizes().empty() ? 1 : sized->weight()) *
                    Formula(sized->flops(), ScopeOf(*sized)).Number(defaults);
    }
  }
  auto build = [launches = std::move(launches)](const std::vector<Value>& values) {
    v1::Program program;
    for (const KernelLaunch& launch : launches) launch.AddTo(program, values);
    return program;
  };
  task.family = {job.kernel().name(), space.space, std::move(space.features), std::move(build)};
  return task;
}

}  // namespace tuner
