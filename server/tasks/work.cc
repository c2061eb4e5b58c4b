#include "server/tasks/work.h"

#include <algorithm>
#include <cmath>

#include "common/base/hash.h"
#include "common/data/elements.h"
#include "common/data/names.h"
#include "server/layers/layer.h"
#include "server/operators/convolution.h"
#include "server/operators/gemm.h"
#include "server/store/blob_store.h"
#include "server/tasks/command_task.h"
#include "server/tasks/formulas.h"
#include "server/tasks/kernel_buffers.h"
#include "server/tasks/kernel_task.h"

namespace tuner {
namespace {

constexpr size_t kMaxTasks = 20'000;

void ClearPlaces(google::protobuf::Message& message) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->name() == "where") {
      reflection.ClearField(&message, field);
    } else if (field->message_type() != nullptr && field->is_repeated()) {
      for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
        ClearPlaces(*reflection.MutableRepeatedMessage(&message, field, i));
      }
    } else if (field->message_type() != nullptr) {
      ClearPlaces(*reflection.MutableMessage(&message, field));
    }
  }
}

void CheckUploads(const v1::KernelJob& job, const BlobStore& blobs) {
  for (const v1::KernelJob::Kernel* kernel : {&job.kernel(), &job.reference().kernel()}) {
    for (const v1::SourceTree::File& file : kernel->source().files()) {
      if (!StaysInside(file.path()) || !blobs.Size(file.content())) {
        throw InputError("{}: {} was not uploaded", kernel->where(), file.path());
      }
    }
  }
  for (const v1::KernelJob::Argument* leaf : Leaves(job.arguments())) {
    const v1::KernelJob::Argument& argument = *leaf;
    for (const v1::KernelJob::Array* array : {&argument.array(), &argument.expected()}) {
      if (!array->blob().empty() &&
          blobs.Size(array->blob()) != array->count() * SizeOf(argument.type())) {
        throw InputError("{}: the data for {} was not uploaded", array->where(), argument.name());
      }
    }
  }
}

void BuildSamples(const Task& task) {
  // An expression such as n / BLOCK may fail on only some configurations.
  Rng rng;
  Config config = task.baseline;
  for (int sample = 0; sample < 32; ++sample, config = task.family.space->Sample(rng)) {
    try {
      task.family.build(task.family.space->Values(config));
    } catch (const InputError& error) {
      throw InputError("{} (with {})", error.what(),
                       Describe(ToConfiguration("", *task.family.space, config)));
    }
  }
}

void ResolveKernelJob(v1::KernelJob& job, BlobStore& blobs) {
  const auto prepare = [&](v1::KernelJob& sized) {
    CheckUploads(sized, blobs);
    ExpandFills(sized, [&](const std::string& content) { return blobs.Put(content); });
  };
  prepare(job);
  std::ranges::for_each(*job.mutable_other_sizes(), prepare);
  BuildSamples(MakeKernelTask(job, {}));
}

void ResolveCommandJob(const v1::CommandJob& job, const BlobStore& blobs) {
  for (const v1::Command::File& file : job.command().files()) {
    if (!StaysInside(file.path()) || !blobs.Size(file.content())) {
      throw InputError("{}: {} was not uploaded", job.where(), file.path());
    }
  }
  BuildSamples(MakeCommandTask(job, {}));
}

void Resolve(v1::Work& work, BlobStore& blobs) {
  if (work.has_kernel()) return ResolveKernelJob(*work.mutable_kernel(), blobs);
  if (work.has_command()) return ResolveCommandJob(work.command(), blobs);
  At(work.where(), [&] {
    if (work.kind_case() == v1::Work::KIND_NOT_SET) {
      throw InputError(
          "this work is of no known kind, or comes from the records of another person's job");
    }
    if (work.has_gemm()) return ValidateGemm(work.gemm());
    if (work.has_layer()) return ValidateLayer(work.layer());
    if (!work.has_model()) ValidateConvolution(work.convolution());
  });
}

Task MakeBuiltInTask(const v1::Work& work, const v1::DeviceProfile& device) {
  if (work.has_gemm()) return MakeGemmTask(work.gemm(), device);
  if (work.has_layer()) return MakeLayerTask(work.layer(), device);
  if (work.has_convolution()) return MakeConvolutionTask(work.convolution(), device);
  throw InputError("a model has no one task, but one for each of its parts");
}

void CheckOptions(const v1::JobOptions& options) {
  if (!options.device().empty()) DeviceSelector::Parse(options.device());
  for (const double seconds :
       {options.seconds(), options.launch_timeout_seconds(), options.wait_seconds()}) {
    if (!(seconds >= 0 && seconds <= 1e8)) throw InputError("{} is not a time in seconds", seconds);
  }
}

}  // namespace

void ResolveJob(v1::JobSpec& job, BlobStore& blobs) {
  CheckOptions(job.options());
  google::protobuf::RepeatedPtrField<v1::Work> distinct;
  std::map<std::string, v1::Work*> by_identity;
  for (v1::Work& work : *job.mutable_work()) {
    if (work.weight() == 0) work.set_weight(1);
    if (!std::isfinite(work.weight()) || work.weight() < 0) {
      throw InputError("{}: a weight must be positive", work.where());
    }
    v1::Work*& first = by_identity[Identity(work)];
    if (first != nullptr) {
      first->set_weight(first->weight() + work.weight());
      continue;
    }
    if (by_identity.size() > kMaxTasks) throw InputError("a job has at most {} tasks", kMaxTasks);
    Resolve(work, blobs);
    first = distinct.Add();
    *first = std::move(work);
  }
  if (distinct.empty()) throw InputError("{} has nothing to tune", job.name());
  job.mutable_work()->Swap(&distinct);
}

Task MakeTask(const v1::Work& work, const v1::DeviceProfile& device, BlobStore& blobs) {
  if (work.has_command()) return MakeCommandTask(work.command(), device);
  Task task = work.has_kernel() ? MakeKernelTask(work.kernel(), device)
                                : At(work.where(), [&] { return MakeBuiltInTask(work, device); });
  for (const auto& [hash, content] : std::exchange(task.blobs, {})) blobs.Put(content);
  return task;
}

std::string NameOf(const v1::Work& work) {
  const v1::KernelJob& job = work.has_command() ? work.command().space() : work.kernel();
  return job.name().empty() ? work.where() : job.name();
}

std::string Identity(const v1::Work& work) {
  v1::Work bare = work;
  bare.clear_weight();
  bare.clear_device();
  bare.clear_only();
  ClearPlaces(bare);
  return Hash(bare.SerializeAsString());
}

bool RunsOn(const v1::JobSpec& job, v1::Backend backend) {
  return std::ranges::all_of(job.work(), [&](const v1::Work& work) {
    if (!work.has_kernel()) return true;
    const v1::Language language = work.kernel().kernel().source().language();
    return language == v1::LANGUAGE_PORTABLE ||
           (language == v1::LANGUAGE_OPENCL) == (backend == v1::BACKEND_OPENCL);
  });
}

}  // namespace tuner
