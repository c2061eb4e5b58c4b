#include "server/operators/library_program.h"

#include "common/library/abilities.h"

namespace tuner {

std::optional<v1::Program> LibraryProgram(const v1::Work& work, const std::string& library,
                                          const std::string& solution) {
  v1::Program program;
  v1::LibraryCall& call = *program.add_steps()->mutable_library();
  call.set_library(library);
  call.set_solution(solution);
  if (work.has_gemm()) *call.mutable_gemm() = work.gemm();
  if (work.has_convolution()) *call.mutable_convolution() = work.convolution();
  if (!KnownObstacle(call).empty()) return std::nullopt;
  return program;
}

}  // namespace tuner
