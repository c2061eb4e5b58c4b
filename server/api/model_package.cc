#include "server/api/model_package.h"

#include <algorithm>
#include <future>
#include <map>
#include <string>
#include <vector>

#include "common/base/version.h"
#include "common/data/names.h"
#include "common/package/package.h"
#include "server/api/compile.h"
#include "server/graph/model_program.h"
#include "server/graph/model_tasks.h"
#include "server/jobs/placement.h"
#include "server/jobs/programs.h"
#include "server/tasks/work.h"

namespace tuner {
namespace {

using Summary = v1::CompileResponse::Summary;

// An entry's header and padding.
constexpr uint64_t kEntryBytes = 1024;

v1::DeviceProfile TargetOf(Engine& engine, const v1::CompileRequest& request) {
  if (request.records().empty()) {
    return FindTarget(engine, request.job(), request.job().options().gpu());
  }
  const v1::DeviceProfile& target = request.records(0).task().device().profile();
  if (!engine.Call([&] { return engine.dispatcher().fleet().Compiles(target); })) {
    throw InputError("the records are for {} on {}, and no worker has a compiler for that",
                     target.arch(), Name(target.backend()));
  }
  return target;
}

// A program for each part of the model.
struct Choice {
  std::vector<v1::Program> best;
  // With our own kernels in place of library calls.
  std::vector<v1::Program> own;
  // Those that `best` calls, by name.
  std::map<std::string, v1::Library> libraries;
};

// Null for a model with no records.
const v1::TaskStatus* RecordOf(const v1::Work& part, const v1::CompileRequest& request) {
  if (request.records().empty()) return nullptr;
  const std::string identity = Identity(part);
  for (const v1::Record& record : request.records()) {
    if (Identity(record.work()) == identity) return &record.task();
  }
  throw InputError(
      "the records are for another model, or for other --input-shapes or another --precision: they "
      "lack its layer {}; tune this model, or leave out --tuning-records",
      NameOf(part));
}

Choice Choose(const v1::CompileRequest& request, BlobStore& blobs, Summary& summary) {
  const v1::DeviceProfile profile = WithinLimits(summary.target(), request.job().options());
  Choice choice;
  for (const v1::Work& part : ModelParts(request.job().work(0).model(), blobs)) {
    const auto untuned = [&] {
      const Task task = MakeTask(part, profile, blobs);
      return task.family.build(task.family.space->Values(task.baseline));
    };
    const auto tuned = [&](const v1::Timed& timed) {
      return ProgramOf(part, profile, timed.config(), blobs);
    };
    const v1::TaskStatus* task = RecordOf(part, request);
    const bool is_tuned = task != nullptr && task->state() == v1::STATE_DONE && task->has_best();
    if (task != nullptr && !is_tuned) {
      summary.add_notes(fmt::format("{} has no verified record, so it is untuned", task->name()));
    }
    summary.set_layers(summary.layers() + 1);
    summary.set_tuned_layers(summary.tuned_layers() + (is_tuned ? 1 : 0));

    const v1::Program& best = choice.best.emplace_back(is_tuned ? tuned(task->best()) : untuned());
    const auto call = std::ranges::find_if(best.steps(), &v1::Step::has_library);
    if (call == best.steps().end()) {
      choice.own.push_back(best);
      continue;
    }
    choice.own.push_back(task->has_own_best() ? tuned(task->own_best()) : untuned());
    summary.set_library_layers(summary.library_layers() + 1);
    for (const v1::Library& library : task->device().libraries()) {
      if (library.name() == call->library().library()) choice.libraries[library.name()] = library;
    }
  }
  return choice;
}

// Module `index` alone, so that all compile at once. It keeps its launches, which the worker holds
// against the target's limits.
v1::Program Isolate(const v1::Program& program, int index) {
  v1::Program alone;
  *alone.add_modules() = program.modules(index);
  for (const auto* steps : {&program.setup(), &program.steps()}) {
    for (const v1::Step& step : *steps) {
      if (!step.has_launch() || step.launch().module() != static_cast<uint32_t>(index)) continue;
      v1::Step& copy = *alone.add_steps() = step;
      copy.mutable_launch()->set_module(0);
    }
  }
  return alone;
}

// Replaces the variants' modules by their binaries.
void CompileModules(Engine& engine, v1::Manifest& manifest, BlobStore& blobs,
                    const std::function<bool()>& cancelled) {
  std::vector<v1::Program> programs;
  std::map<std::string, size_t> places;
  for (const v1::Manifest::Variant& variant : manifest.variants()) {
    for (int index = 0; index < variant.program().modules_size(); ++index) {
      const std::string module = variant.program().modules(index).SerializeAsString();
      if (places.emplace(module, programs.size()).second) {
        programs.push_back(Isolate(variant.program(), index));
      }
    }
  }
  v1::Lease::Compile how;
  *how.mutable_target() = manifest.target();
  how.set_binaries(true);
  const std::vector<v1::LeaseResult> results = CompileAll(engine, how, programs, cancelled);

  for (v1::Manifest::Variant& variant : *manifest.mutable_variants()) {
    for (v1::Module& module : *variant.mutable_program()->mutable_modules()) {
      const size_t place = places.at(module.SerializeAsString());
      const v1::LeaseResult& result = results[place];
      if (result.passed().binaries().empty()) {
        throw Error("layer {} failed with {} for {}: {}",
                    programs[place].steps().empty() ? "" : programs[place].steps(0).label(),
                    Name(result.failed().outcome()), manifest.target().arch(),
                    result.failed().detail());
      }
      variant.add_binaries(blobs.Put(result.passed().binaries(0).SerializeAsString()));
      module.clear_source();
    }
  }
}

void AddPorts(const std::vector<ModelPort>& ports,
              google::protobuf::RepeatedPtrField<v1::Manifest::Port>& to) {
  for (const ModelPort& port : ports) {
    v1::Manifest::Port& added = *to.Add();
    added.set_name(port.name);
    added.mutable_shape()->Add(port.shape.begin(), port.shape.end());
    added.set_buffer(port.buffer);
  }
}

}  // namespace

CompiledModel CompileModel(Engine& engine, const v1::CompileRequest& request, BlobStore& blobs,
                           const std::function<bool()>& cancelled) {
  if (request.job().work_size() != 1 || !request.job().work(0).has_model()) {
    throw InputError("only a model can be compiled");
  }
  const v1::Model& model = request.job().work(0).model();
  CompiledModel compiled;
  auto& [manifest, summary] = compiled;
  manifest.set_name(request.job().name());
  manifest.set_version(std::string(kVersion));
  const ModelPorts ports = PortsOf(model, blobs);
  AddPorts(ports.inputs, *manifest.mutable_inputs());
  AddPorts(ports.outputs, *manifest.mutable_outputs());
  *summary.mutable_target() = *manifest.mutable_target() = TargetOf(engine, request);

  const Choice choice = Choose(request, blobs, summary);
  // The host evaluates the original graph while the workers compile.
  auto problem = std::async(std::launch::async, [&] { return ModelProblem(model, blobs); });
  v1::Manifest::Variant& best = *manifest.add_variants();
  *best.mutable_program() = AssembleModel(model, choice.best, blobs);
  for (const auto& [name, library] : choice.libraries) *best.add_libraries() = library;
  summary.set_steps(best.program().steps_size());
  if (summary.library_layers() > 0) {
    *manifest.add_variants()->mutable_program() = AssembleModel(model, choice.own, blobs);
  }
  CompileModules(engine, manifest, blobs, cancelled);
  *manifest.mutable_buffers() = problem.get().buffers();

  uint64_t bytes = manifest.ByteSizeLong() + 4 * kEntryBytes;
  for (const std::string& hash : BlobsOf(manifest)) {
    bytes += fs::file_size(blobs.Path(hash)) + kEntryBytes;
  }
  summary.set_most_bytes(bytes);
  return compiled;
}

}  // namespace tuner
