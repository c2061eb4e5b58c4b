#include "server/jobs/programs.h"

#include "common/data/names.h"
#include "server/jobs/candidate.h"
#include "server/operators/gemm.h"
#include "server/operators/gemm_problem.h"
#include "server/operators/library_program.h"
#include "server/tasks/formulas.h"
#include "server/tasks/work.h"

namespace tuner {

v1::Program ProgramOf(const v1::Work& work, const v1::DeviceProfile& device,
                      const v1::Configuration& configuration, BlobStore& blobs) {
  return ProgramOf(work, device, configuration, MakeTask(work, device, blobs));
}

v1::Program ProgramOf(const v1::Work& work, const v1::DeviceProfile& device,
                      const v1::Configuration& configuration, const Task& task) {
  const Family& family = task.family;
  if (const auto config = family.space ? FindConfig(*family.space, configuration) : std::nullopt) {
    return family.build(family.space->Values(*config));
  }
  if (IsOfLibrary(configuration)) {
    const Candidate call = LibraryCandidate(configuration);
    if (auto program = LibraryProgram(work, call.library, call.solution)) return *program;
    throw InputError("{} cannot do {}", call.library, task.name);
  }
  if (work.has_gemm()) return BuildGemm(work.gemm(), device, configuration);
  throw InputError("{} has no configuration {}", task.name, Describe(configuration));
}

Task MakeBareTask(const v1::Gemm& gemm) {
  const GemmSizes s(gemm);
  return {.name = s.Name(),
          .flops = 2 * static_cast<double>(s.batch * s.m) * static_cast<double>(s.n * s.k),
          .problem = MakeGemmProblem(s)};
}

}  // namespace tuner
