#include "client/exports/results.h"

#include <algorithm>

#include "common/base/error.h"

namespace tuner {
namespace {

const v1::Timed* BestOfSide(const v1::TaskStatus& task, const v1::Timed& side, bool library) {
  if (task.state() != v1::STATE_DONE) return nullptr;
  if (side.has_config()) return &side;
  return task.has_best() && IsLibrary(task.best().config()) == library ? &task.best() : nullptr;
}

}  // namespace

bool IsLibrary(const v1::Configuration& config) {
  constexpr std::string_view kLibraries[] = {"hipblaslt", "rocblas", "miopen", "cublaslt", "cudnn"};
  return std::ranges::count(kLibraries, config.family()) > 0 &&
         std::ranges::count(config.settings(), "solution", &v1::Configuration::Setting::name) > 0;
}

const v1::Timed* OwnBest(const v1::TaskStatus& task) {
  return BestOfSide(task, task.own_best(), false);
}

const v1::Timed* LibraryBest(const v1::TaskStatus& task) {
  return BestOfSide(task, task.library_best(), true);
}

const v1::Record& OnlyTask(const ExportSource& source) {
  OnlyDevice(source);
  if (source.tasks.size() > 1) {
    throw InputError(
        "this format holds one task, and the job has {}; choose with --task, as in --task \"{}\"",
        source.tasks.size(), source.tasks[0].task().name());
  }
  return source.tasks[0];
}

const v1::DeviceInfo& OnlyDevice(const ExportSource& source) {
  const v1::DeviceInfo* only = nullptr;
  for (const v1::Record& record : source.tasks) {
    if (!record.task().has_device()) continue;
    const v1::DeviceInfo& device = record.task().device();
    if (only != nullptr && only->kind() != device.kind()) {
      throw InputError("the job ran on both {} ({}) and {} ({}); choose one with --gpu",
                       only->profile().name(), only->toolchain(), device.profile().name(),
                       device.toolchain());
    }
    only = &device;
  }
  if (only == nullptr) throw Error("the job has not run on any device yet");
  return *only;
}

void Omissions::Add(const v1::Record& record, const std::string& reason) {
  const std::string& name = record.task().name();
  names_by_reason_[reason].push_back(name.empty() ? record.work().where() : name);
}

void Omissions::Tell(const ExportSource& source, bool nothing_is_left) const {
  for (const auto& [reason, names] : names_by_reason_) {
    source.note(fmt::format("left out {}{}: {}", names[0],
                            names.size() > 1 ? fmt::format(" and {} more", names.size() - 1) : "",
                            reason));
  }
  if (nothing_is_left) throw Error("the job has no result for this format");
}

}  // namespace tuner
