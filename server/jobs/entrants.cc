#include "server/jobs/entrants.h"

#include <algorithm>

#include "common/base/error.h"
#include "server/jobs/programs.h"
#include "server/operators/library_program.h"
#include "server/tasks/formulas.h"

namespace tuner {

std::vector<v1::Library> RivalLibraries(const v1::Work& work, const v1::DeviceInfo& device,
                                        const v1::JobOptions& options) {
  if (options.rivals() == v1::JobOptions::RIVALS_OWN) return {};
  if (!work.has_gemm() && !work.has_convolution()) return {};
  std::vector<v1::Library> libraries;
  for (const v1::Library& library : device.libraries()) {
    if (LibraryProgram(work, library.name(), "")) libraries.push_back(library);
  }
  return libraries;
}

Entrants::Entrants(Task task, const v1::Work& work, const v1::DeviceInfo& device,
                   const v1::JobOptions& options)
    : task_(std::move(task)),
      work_(work),
      device_(device),
      admits_own_(options.rivals() != v1::JobOptions::RIVALS_LIBRARY || work.has_model()),
      libraries_(RivalLibraries(work, device, options)) {
  task_.problem.set_timing(options.timing());
  task_.problem.set_seed(options.seed());
  if (admits_own_ && task_.family.space) own_default_ = Candidate{.config = task_.baseline};
}

bool Entrants::Has(const std::string& library) const {
  return std::ranges::count(libraries_, library, &v1::Library::name) > 0;
}

std::vector<Candidate> Entrants::Defaults() const {
  std::vector<Candidate> defaults;
  // A program that calls one library would not fall back on another.
  if (Has(work_.library())) {
    defaults.push_back(Candidate::OfLibrary(work_.library()));
    if (own_default_) defaults.push_back(*own_default_);
  }
  for (const v1::Library& library : libraries_) {
    AddDistinct(defaults, Candidate::OfLibrary(library.name()));
  }
  if (own_default_) AddDistinct(defaults, *own_default_);
  return defaults;
}

v1::Program Entrants::Build(const Candidate& candidate) const {
  if (candidate.is_point()) return task_.family.build(task_.family.space->Values(candidate.config));
  const v1::Configuration configuration = Describe(candidate);
  if (IsOfLibrary(configuration) && !Has(configuration.family())) {
    throw InputError("{} is not among the libraries that can do this work here",
                     configuration.family());
  }
  return ProgramOf(work_, device_.profile(), configuration, task_);
}

v1::Configuration Entrants::Describe(const Candidate& candidate) const {
  if (!candidate.is_own()) return LibraryConfiguration(candidate, Resolved(candidate.library));
  if (candidate.is_point()) {
    return ToConfiguration(task_.family.name, *task_.family.space, candidate.config);
  }
  v1::Configuration configuration;
  configuration.ParseFromString(candidate.guest);
  return configuration;
}

std::optional<Candidate> Entrants::Find(const v1::Configuration& configuration) const {
  if (IsOfLibrary(configuration) && Has(configuration.family())) {
    return LibraryCandidate(configuration);
  }
  if (task_.family.space) {
    if (auto config = FindConfig(*task_.family.space, configuration)) {
      return Candidate{.config = std::move(*config)};
    }
  }
  if (!work_.has_gemm() || IsOfLibrary(configuration)) return std::nullopt;
  return Candidate::Guest(configuration);
}

std::string Entrants::Resolved(const std::string& library) const {
  const auto found = resolved_.find(library);
  return found == resolved_.end() ? "" : found->second;
}

void Entrants::Resolve(const std::string& library, const std::string& solution) {
  if (!solution.empty()) resolved_[library] = solution;
}

}  // namespace tuner
