#include <set>

#include "server/api/answer.h"
#include "server/api/compile.h"
#include "server/api/services.h"
#include "server/jobs/programs.h"
#include "server/operators/gemm.h"
#include "server/tasks/formulas.h"
#include "server/tasks/kernel_space.h"
#include "server/tasks/work.h"
#include "tuner/v1/export_service.grpc.pb.h"

namespace tuner {
namespace {

constexpr int kMaxItems = 20'000;

void SetGrowth(const Growth& growth, v1::Built::Growth& to) {
  to.set_rows(growth.rows);
  to.set_factor(growth.factor);
}

void AddSizes(const v1::KernelJob& job, v1::Built& built) {
  const Scope scope = EvaluateSizes(job);
  v1::Configuration& sizes = *built.add_sizes();
  for (const v1::KernelJob::Size& size : job.sizes()) {
    v1::Configuration::Setting& setting = *sizes.add_settings();
    setting.set_name(size.name());
    *setting.mutable_value() = ToScalar(scope.constants.at(size.name()));
  }
}

// Throws InputError if the configuration does not fit.
v1::Built BuildOne(const v1::Work& work, v1::Configuration config, const v1::DeviceProfile& profile,
                   BlobStore& blobs) {
  Task task = MakeTask(work, profile, blobs);
  if (!task.family.space) throw InputError("only a vendor's library can do this");
  const Space& space = *task.family.space;
  if (config.ByteSizeLong() == 0) config = ToConfiguration(task.family.name, space, task.baseline);

  v1::Built built;
  *built.mutable_program() = ProgramOf(work, profile, config, task);
  task.problem.clear_reference();
  *built.mutable_problem() = std::move(task.problem);
  if (work.has_kernel()) AddSizes(work.kernel(), built);
  for (const v1::KernelJob& other : work.kernel().other_sizes()) AddSizes(other, built);
  if (work.gemm().open_m()) {
    const GemmGrowth growth = GrowthOfGemm(work.gemm(), profile, config);
    for (const Growth& grid : growth.grids) SetGrowth(grid, *built.add_grids());
    for (const auto& [name, count] : growth.buffers)
      SetGrowth(count, (*built.mutable_buffers())[name]);
  }
  return built;
}

class ExportService final : public v1::Exports::Service {
 public:
  explicit ExportService(Engine& engine) : engine_(engine) {}

  grpc::Status Build(grpc::ServerContext* context, const v1::BuildRequest* request,
                     grpc::ServerWriter<v1::Built>* writer) override {
    return Answer([&] {
      if (request->items_size() > kMaxItems) throw InputError("at most {} programs", kMaxItems);
      BlobStore blobs = engine_.blobs().Holder();
      std::vector<v1::Built> answers;
      std::set<std::string> sent;
      for (const v1::BuildRequest::Item& item : request->items()) {
        if (context->IsCancelled()) return;
        answers.push_back(BuildItem(item, request->profile(), blobs, sent));
      }
      if (request->compile()) Compile(*request, answers, [&] { return context->IsCancelled(); });
      for (const v1::Built& built : answers) writer->Write(built);
    });
  }

 private:
  static v1::Built BuildItem(const v1::BuildRequest::Item& item, const v1::DeviceProfile& profile,
                             BlobStore& blobs, std::set<std::string>& sent) {
    const v1::Work& work = item.work();
    const bool built_in = work.has_gemm() || work.has_convolution() || work.has_layer();
    if (!built_in && !work.has_kernel())
      throw InputError("only kernels and operators are built again");
    v1::JobSpec job;
    *job.add_work() = work;
    ResolveJob(job, blobs);
    v1::Built built;
    try {
      built = BuildOne(job.work(0), item.config(), profile, blobs);
    } catch (const InputError& error) {
      built.set_refused(Excerpt(error.what()));
    }
    // A user's kernel names its files by hashes of the caller's choice, so sending those would open
    // every blob to a submitter.
    if (!built_in) return built;
    for (const v1::Module& module : built.program().modules()) {
      for (const v1::SourceTree::File& file : module.source().files()) {
        if (!sent.insert(file.content()).second) continue;
        (*built.mutable_files())[file.content()] = ReadFile(blobs.Path(file.content()));
      }
    }
    return built;
  }

  void Compile(const v1::BuildRequest& request, std::vector<v1::Built>& answers,
               const std::function<bool()>& cancelled) {
    if (!engine_.Call([&] { return engine_.dispatcher().fleet().Compiles(request.profile()); })) {
      throw Error("no worker can compile for {}", request.profile().name());
    }
    v1::Lease::Compile how;
    *how.mutable_target() = request.profile();
    how.set_binaries(true);
    how.set_assembly(request.assembly());
    std::vector<v1::Built*> compiled;
    std::vector<v1::Program> programs;
    for (v1::Built& built : answers) {
      if (!built.has_program()) continue;
      compiled.push_back(&built);
      programs.push_back(built.program());
    }
    const std::vector<v1::LeaseResult> results = CompileAll(engine_, how, programs, cancelled);
    for (size_t i = 0; i < results.size(); ++i) {
      *compiled[i]->mutable_binaries() = results[i].passed().binaries();
      if (!results[i].has_failed()) continue;
      compiled[i]->mutable_failure()->set_outcome(results[i].failed().outcome());
      compiled[i]->mutable_failure()->set_detail(results[i].failed().detail());
    }
  }

  Engine& engine_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeExportService(Engine& engine) {
  return std::make_unique<ExportService>(engine);
}

}  // namespace tuner
