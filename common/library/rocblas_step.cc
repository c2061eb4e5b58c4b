#include <algorithm>
#include <tuple>

#include "common/library/blas_gemm.h"
#include "common/library/rocblas_api.h"
#include "common/library/steps.h"

namespace tuner {
namespace {

struct RocblasSession {
  explicit RocblasSession(LibrarySite& site)
      : workspace(site.Workspace(kRocmGemmWorkspaceBytes)),
        handle(api.Make(api.create, api.destroy)) {
    // Left to itself it allocates during a call, which cannot be recorded.
    api.Prepare(api.set_workspace, handle.get(), workspace->address(), kRocmGemmWorkspaceBytes);
  }

  const RocblasApi api;
  const std::shared_ptr<Memory> workspace;
  const LibraryHandle handle;
};

int TypeOf(const BlasGemm::Matrix& matrix) {
  if (matrix.type == v1::DATA_TYPE_F32) return rocblas::kF32;
  if (matrix.type == v1::DATA_TYPE_F16) return rocblas::kF16;
  if (matrix.type == v1::DATA_TYPE_BF16) return rocblas::kBf16;
  throw Unsupported("rocblas has no GEMM of {}", v1::DataType_Name(matrix.type));
}

int OperationOn(const BlasGemm::Matrix& matrix) {
  return matrix.transposed ? rocblas::kTransposed : rocblas::kAsStored;
}

// The operator's limits keep every size within an int.
auto Arguments(const BlasGemm::Matrix& matrix) {
  return std::tuple(matrix.address, TypeOf(matrix), static_cast<int>(matrix.leading),
                    matrix.stride);
}

class RocblasStep final : public LibraryStep {
 public:
  RocblasStep(LibrarySite& site, const v1::LibraryCall& call, const CallBuffers& buffers)
      : device_(site.device()),
        session_(site.Get<RocblasSession>()),
        api_(session_.api),
        gemm_(call.gemm(), buffers),
        index_(ParseSolutionIndex(call.solution()).value_or(0)) {
    if (index_ == 0 && !call.solution().empty()) api_.RefuseSolution(call.solution());
    Call([&](auto... all) { api_.Prepare(api_.gemm, all...); }, algorithm(), index_,
         rocblas::kOnlyCheck);
  }

  void Run() override {
    Call([&](auto... all) { api_.Queue(api_.gemm, all...); }, algorithm(), index_, 0U);
  }

  // rocBLAS does not say which its default choice is.
  std::string solution() override { return index_ == 0 ? "" : std::to_string(index_); }

  std::vector<std::string> Solutions() override {
    const auto list = [&](auto... all) { api_.Prepare(api_.solutions, all...); };
    int count = 0;
    Call(list, rocblas::kByIndex, 0U, static_cast<int*>(nullptr), &count);
    std::vector<int> indices(count);
    if (count > 0) Call(list, rocblas::kByIndex, 0U, indices.data(), &count);
    // It has no favourites, and its order is that of addresses in memory.
    std::ranges::sort(indices);
    std::vector<std::string> names;
    for (const int index : indices) {
      if (index != 0) names.push_back(std::to_string(index));
    }
    return names;
  }

  std::vector<std::string> Favourites(int) override { return {}; }

 private:
  int algorithm() const { return index_ == 0 ? rocblas::kStandard : rocblas::kByIndex; }

  // Sets the shared handle up for this GEMM, and gives `function` all the arguments.
  void Call(const auto& function, auto... last) const {
    void* handle = session_.handle.get();
    const BlasGemm& g = gemm_;
    api_.Queue(api_.set_stream, handle, device_.stream());
    if (api_.set_math_mode) {
      api_.Queue(api_.set_math_mode, handle, g.tf32 ? rocblas::kXf32Math : rocblas::kDefaultMath);
    }
    std::apply(function,
               std::tuple_cat(
                   std::tuple(handle, OperationOn(g.a), OperationOn(g.b), static_cast<int>(g.m),
                              static_cast<int>(g.n), static_cast<int>(g.k), &g.alpha),
                   Arguments(g.a), Arguments(g.b), std::tuple(&g.beta), Arguments(g.c),
                   Arguments(g.d), std::tuple(static_cast<int>(g.batch), rocblas::kF32, last...)));
  }

  Device& device_;
  const RocblasSession& session_;
  const RocblasApi& api_;
  const BlasGemm gemm_;
  // 0 for the default choice.
  const int index_;
};

}  // namespace

std::unique_ptr<LibraryStep> BindRocblas(LibrarySite& site, const v1::LibraryCall& call,
                                         const CallBuffers& buffers) {
  return std::make_unique<RocblasStep>(site, call, buffers);
}

}  // namespace tuner
