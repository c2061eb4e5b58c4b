#include "common/library/lt_solutions.h"
#include "common/library/steps.h"

namespace tuner {
namespace {

lt::Algorithm Choose(const LtProblem& problem, const std::string& solution) {
  if (solution.empty()) {
    const std::vector<lt::Algorithm> favourites = problem.Favourites(1);
    if (!favourites.empty()) return favourites.front();
  } else if (const auto algorithm = FindAlgorithm(problem, solution)) {
    return *algorithm;
  }
  problem.api.RefuseSolution(solution);
}

class LtStep final : public LibraryStep {
 public:
  LtStep(LibrarySite& site, const v1::LibraryCall& call, const CallBuffers& buffers)
      : device_(site.device()),
        problem_(site.Get<LtSession>(), call.gemm(), buffers),
        algorithm_(Choose(problem_, call.solution())),
        workspace_(site.Workspace(problem_.session.workspace_bytes)) {}

  void Run() override {
    const LtProblem& p = problem_;
    const BlasGemm& g = p.gemm;
    p.api.Queue(p.api.matmul, p.session.handle.get(), p.operation.get(), &g.alpha, g.a.address,
                p.a.get(), g.b.address, p.b.get(), &g.beta, g.c.address, p.c.get(), g.d.address,
                p.d.get(), algorithm_.data(), workspace_->address(), p.session.workspace_bytes,
                device_.stream());
  }

  std::string solution() override { return NameOf(problem_.api, algorithm_); }
  std::vector<std::string> Solutions() override { return ListSolutions(problem_); }
  std::vector<std::string> Favourites(int wanted) override {
    return ListFavourites(problem_, wanted);
  }

 private:
  Device& device_;
  const LtProblem problem_;
  const lt::Algorithm algorithm_;
  const std::shared_ptr<Memory> workspace_;
};

}  // namespace

std::unique_ptr<LibraryStep> BindLt(LibrarySite& site, const v1::LibraryCall& call,
                                    const CallBuffers& buffers) {
  return std::make_unique<LtStep>(site, call, buffers);
}

}  // namespace tuner
