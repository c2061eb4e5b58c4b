#include "worker/daemon/survey.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/base/error.h"
#include "common/data/names.h"
#include "common/library/catalog.h"
#include "worker/daemon/endings.h"

namespace tuner {
namespace {

constexpr double kSurveySeconds = 60;

v1::Survey AwaitSurvey(Child& child) {
  const Answer answer = child.Await(kSurveySeconds);
  if (answer.reply && answer.reply->has_survey()) return answer.reply->survey();
  v1::Survey survey;
  survey.add_notes("its runtime failed to start: " + Classify(answer, false).detail);
  return survey;
}

// The vendor's libraries are large, so each is loaded by a child of its own while the runtime
// starts.
class LibrarySurvey {
 public:
  explicit LibrarySurvey(const Scratch& scratch) : scratch_(scratch) {}

  void Start(v1::Backend backend) {
    for (const VendorLibrary& library : kVendorLibraries) {
      if (library.backend != backend) continue;
      v1::ChildRequest request;
      request.mutable_survey()->set_library(std::string(library.name));
      children_.try_emplace(&library, scratch_).first->second.Send(request);
    }
  }

  // Throws InputError if a file that the user named cannot be loaded.
  void AddTo(v1::Backend backend, v1::Survey& survey) {
    for (auto& [library, child] : children_) {
      if (library->backend != backend || survey.devices().empty()) continue;
      const v1::Survey answer = AwaitSurvey(child);
      if (answer.library_version().empty()) {
        std::error_code absent;
        if (!fs::exists(scratch_.confinement().Variable(library->variable), absent)) continue;
        std::string reason = fmt::to_string(fmt::join(answer.notes(), "; "));
        std::ranges::replace(reason, '\n', ' ');
        throw InputError("{}: {}", library->name, reason);
      }
      for (v1::DeviceInfo& device : *survey.mutable_devices()) {
        v1::Library& found = *device.add_libraries();
        found.set_name(std::string(library->name));
        found.set_version(answer.library_version());
      }
    }
  }

 private:
  const Scratch& scratch_;
  // In the order of the catalog.
  std::map<const VendorLibrary*, Child> children_;
};

std::map<v1::Backend, v1::Survey> AskChildren(const std::vector<DeviceSelector>& selectors,
                                              bool wants_all, const Scratch& scratch) {
  LibrarySurvey libraries(scratch);
  std::map<v1::Backend, Child> children;
  for (const v1::Backend backend : {v1::BACKEND_HIP, v1::BACKEND_CUDA, v1::BACKEND_OPENCL}) {
    v1::ChildRequest request;
    request.mutable_survey()->set_backend(backend);
    request.mutable_survey()->set_devices(
        wants_all || std::ranges::count(selectors, backend, &DeviceSelector::backend) > 0);
    children.try_emplace(backend, scratch).first->second.Send(request);
    if (request.survey().devices()) libraries.Start(backend);
  }
  std::map<v1::Backend, v1::Survey> surveys;
  for (auto& [backend, child] : children) {
    v1::Survey& survey = surveys[backend] = AwaitSurvey(child);
    libraries.AddTo(backend, survey);
    for (v1::DeviceInfo& device : *survey.mutable_devices()) {
      device.set_runs_commands(scratch.confinement().allows_commands());
    }
  }
  return surveys;
}

[[noreturn]] void RefuseSelector(const DeviceSelector& selector, const v1::Survey& survey) {
  std::vector<std::string> facts(survey.notes().begin(), survey.notes().end());
  for (const v1::DeviceInfo& device : survey.devices()) {
    facts.push_back(fmt::format("{} is {}", device.id(), device.profile().name()));
  }
  if (facts.empty()) facts.emplace_back("the runtime finds no device");
  throw InputError("no such device {}{}: {}", Name(selector.backend),
                   selector.index ? fmt::format(":{}", *selector.index) : "",
                   fmt::join(facts, "; "));
}

}  // namespace

v1::WorkerStatus SurveyHost(const std::vector<std::string>& selectors, const Scratch& scratch) {
  std::vector<DeviceSelector> wanted;
  for (const std::string& selector : selectors) {
    if (selector != "none") wanted.push_back(DeviceSelector::Parse(selector));
  }
  const auto surveys = AskChildren(wanted, selectors.empty(), scratch);

  v1::WorkerStatus status;
  std::vector<v1::DeviceInfo> found;
  for (const auto& [backend, survey] : surveys) {
    if (survey.compiles()) status.add_compiles_for(backend);
    for (const std::string& note : survey.notes()) status.add_notes(Name(backend) + ": " + note);
    found.insert(found.end(), survey.devices().begin(), survey.devices().end());
    for (const std::string& line : survey.confinement()) {
      if (std::ranges::count(status.confinement(), line) == 0) status.add_confinement(line);
    }
  }
  for (const std::string& line : scratch.confinement().Describe()) status.add_confinement(line);
  for (const DeviceSelector& selector : wanted) {
    const auto matches = [&](const v1::DeviceInfo& device) {
      return selector.Matches(device.id());
    };
    if (std::ranges::none_of(found, matches))
      RefuseSelector(selector, surveys.at(selector.backend));
  }

  const auto is_gpu = [](const v1::DeviceInfo& device) { return !device.profile().is_cpu(); };
  const bool has_gpu = std::ranges::any_of(found, is_gpu);
  for (const v1::DeviceInfo& device : found) {
    const auto names_it = [&](const DeviceSelector& selector) {
      return selector.Matches(device.id());
    };
    if (selectors.empty() ? is_gpu(device) || !has_gpu : std::ranges::any_of(wanted, names_it)) {
      *status.add_devices()->mutable_info() = device;
    }
  }
  return status;
}

}  // namespace tuner
