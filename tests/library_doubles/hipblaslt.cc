// The names of the types are hipBLASLt's, since the symbols of its C++ functions spell them out.
// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier)

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>
#include <vector>

#include "tests/library_doubles/arithmetic.h"
#include "tests/library_doubles/solutions.h"

using library_doubles::Gemm;
using library_doubles::IsRocm7;
using library_doubles::Solution;
using library_doubles::Type;

enum hipblasStatus_t { kSuccess = 0, kNotInitialized = 1, kInvalid = 3, kFailed = 5 };
enum hipblasOperation_t { HIPBLAS_OP_N = 111, HIPBLAS_OP_T = 112 };
enum hipDataType : int {};
enum hipblasComputeType_t { HIPBLAS_COMPUTE_32F = 2, HIPBLAS_COMPUTE_32F_FAST_TF32 = 6 };

struct hipblasLtMatrixLayoutOpaque_t {
  hipDataType type;
  int64_t rows, columns, leading;
  int32_t batch = 1;
  int64_t stride = 0;
};

struct hipblasLtMatmulDescOpaque_t {
  int32_t transposes[2] = {HIPBLAS_OP_N, HIPBLAS_OP_N};
  uint32_t epilogue = 1;
  const void* bias = nullptr;
  int32_t bias_type = -1;
  library_doubles::Scale scales[2];
};

struct _hipblasLtMatmulAlgo_t {
  int32_t index;
  uint8_t rest[12];
  size_t max_workspace_bytes;
};

struct _hipblasLtMatmulHeuristicResult_t {
  _hipblasLtMatmulAlgo_t algo;
  size_t workspaceSize;
  hipblasStatus_t state;
  float wavesCount;
  int reserved[4];
};

using Layout = hipblasLtMatrixLayoutOpaque_t;
using Operation = hipblasLtMatmulDescOpaque_t;
using Algorithm = _hipblasLtMatmulAlgo_t;
using Result = _hipblasLtMatmulHeuristicResult_t;

namespace {

constexpr int kFirstIndex = 1000;
// Its heuristic does not know all of its solutions.
constexpr size_t kMaxFavourites = 3;

// As the chip has them.
std::optional<Type> TypeOf(int type) {
  std::map<int, Type> types = {{0, Type::kF32}, {2, Type::kF16}, {14, Type::kBf16}};
  const std::string arch = library_doubles::Setting("ARCH", "gfx90a");
  if (arch.starts_with("gfx94")) types.insert({{1000, Type::kE4m3Fnuz}, {1001, Type::kE5m2Fnuz}});
  if (arch.starts_with("gfx95") || arch.starts_with("gfx12")) {
    types.insert({{28, Type::kE4m3}, {29, Type::kE5m2}});
  }
  return types.contains(type) ? std::optional(types[type]) : std::nullopt;
}

// With no addresses of matrices yet. Nothing if the descriptors do not agree.
std::optional<Gemm> Describe(const Operation& o, const Layout& a, const Layout& b, const Layout& c,
                             const Layout& d) {
  const bool a_turned = o.transposes[0] == HIPBLAS_OP_T;
  const bool b_turned = o.transposes[1] == HIPBLAS_OP_T;
  const int64_t k = a_turned ? a.rows : a.columns;
  const auto bias_type = TypeOf(o.bias_type < 0 ? d.type : o.bias_type);
  for (const Layout* each : {&a, &b, &c, &d}) {
    if (!TypeOf(each->type) || each->leading < each->rows || each->batch != d.batch) return {};
  }
  if ((a_turned ? a.columns : a.rows) != d.rows || (b_turned ? b.rows : b.columns) != d.columns ||
      (b_turned ? b.columns : b.rows) != k || c.rows != d.rows || c.columns != d.columns ||
      c.type != d.type || !bias_type) {
    return {};
  }
  const auto matrix = [](const Layout& layout, bool turned) {
    return library_doubles::Matrix{nullptr, *TypeOf(layout.type), layout.leading, layout.stride,
                                   turned};
  };
  Gemm gemm{.m = d.rows,
            .n = d.columns,
            .k = k,
            .batch = d.batch,
            .a = matrix(a, a_turned),
            .b = matrix(b, b_turned),
            .c = matrix(c, false),
            .d = matrix(d, false),
            .bias = {(o.epilogue & 4) != 0 ? o.bias : nullptr, *bias_type},
            .scale_a = o.scales[0],
            .scale_b = o.scales[1]};
  if ((o.epilogue & 2) != 0) gemm.activation = Gemm::Activation::kRelu;
  if ((o.epilogue & 32) != 0) gemm.activation = Gemm::Activation::kGelu;
  if ((o.epilogue & 65536) != 0 && IsRocm7()) gemm.activation = Gemm::Activation::kSwish;
  return gemm;
}

Result ResultOf(const Solution& solution) {
  return {.algo = {.index = kFirstIndex + solution.number}};
}

template <typename T>
hipblasStatus_t Take(T& to, const void* from, size_t bytes) {
  if (bytes < sizeof to) return kInvalid;
  std::memcpy(static_cast<void*>(&to), from, sizeof to);
  return kSuccess;
}

template <typename T>
hipblasStatus_t Destroy(T* object) {
  delete object;
  return kSuccess;
}

}  // namespace

extern "C" {

hipblasStatus_t hipblasLtCreate(void** handle) {
  *handle = new char;
  return kSuccess;
}

hipblasStatus_t hipblasLtDestroy(void* handle) { return Destroy(static_cast<char*>(handle)); }

hipblasStatus_t hipblasLtGetVersion(void* handle, int* version) {
  *version = IsRocm7() ? 100000 : 1201;
  return handle == nullptr ? kNotInitialized : kSuccess;
}

hipblasStatus_t hipblasLtGetGitRevision(void* handle, char* revision) {
  constexpr char kRevision[] = "d0b1e000";
  std::memcpy(revision, kRevision, sizeof kRevision);
  return handle == nullptr ? kNotInitialized : kSuccess;
}

hipblasStatus_t hipblasLtMatrixLayoutCreate(Layout** layout, hipDataType type, uint64_t rows,
                                            uint64_t columns, int64_t leading) {
  *layout = new Layout{type, static_cast<int64_t>(rows), static_cast<int64_t>(columns), leading};
  return kSuccess;
}

hipblasStatus_t hipblasLtMatrixLayoutDestroy(Layout* layout) { return Destroy(layout); }

hipblasStatus_t hipblasLtMatrixLayoutSetAttribute(Layout* layout, int attribute, const void* value,
                                                  size_t bytes) {
  if (attribute == 0) return Take(layout->batch, value, bytes);
  return attribute == 1 ? Take(layout->stride, value, bytes) : kInvalid;
}

hipblasStatus_t hipblasLtMatmulDescCreate(Operation** operation, hipblasComputeType_t compute,
                                          hipDataType scale) {
  if (scale != 0 || (compute != HIPBLAS_COMPUTE_32F && compute != HIPBLAS_COMPUTE_32F_FAST_TF32)) {
    return kInvalid;
  }
  *operation = new Operation;
  return kSuccess;
}

hipblasStatus_t hipblasLtMatmulDescDestroy(Operation* operation) { return Destroy(operation); }

hipblasStatus_t hipblasLtMatmulDescSetAttribute(Operation* o, int attribute, const void* value,
                                                size_t bytes) {
  if (attribute == 0 || attribute == 1) return Take(o->transposes[attribute], value, bytes);
  if (attribute == 2) return Take(o->epilogue, value, bytes);
  if (attribute == 3) return Take(o->bias, value, bytes);
  if (attribute == 4) return Take(o->bias_type, value, bytes);
  if (attribute == 5 || attribute == 6) return Take(o->scales[attribute - 5].data, value, bytes);
  if ((attribute == 31 || attribute == 32) && IsRocm7()) {
    int32_t mode = 0;
    const hipblasStatus_t status = Take(mode, value, bytes);
    o->scales[attribute - 31].is_vector = mode == 3;
    return status;
  }
  if (attribute != 102 && attribute != 103) return kInvalid;
  // In ROCm 7 these are the arguments of an activation.
  if (IsRocm7()) return kSuccess;
  o->scales[attribute - 102].is_vector = true;
  return Take(o->scales[attribute - 102].data, value, bytes);
}

hipblasStatus_t hipblasLtMatmulPreferenceCreate(uint64_t** workspace_bytes) {
  *workspace_bytes = new uint64_t(0);
  return kSuccess;
}

hipblasStatus_t hipblasLtMatmulPreferenceDestroy(uint64_t* bytes) { return Destroy(bytes); }

hipblasStatus_t hipblasLtMatmulPreferenceSetAttribute(uint64_t* workspace_bytes, int attribute,
                                                      const void* value, size_t bytes) {
  return attribute == 1 ? Take(*workspace_bytes, value, bytes) : kInvalid;
}

hipblasStatus_t hipblasLtMatmulAlgoGetHeuristic(void*, Operation* o, Layout* a, Layout* b,
                                                Layout* c, Layout* d,
                                                const uint64_t* workspace_bytes, int wanted,
                                                Result* results, int* count) {
  *count = 0;
  if (wanted < 1) return kInvalid;
  if (!Describe(*o, *a, *b, *c, *d)) return kSuccess;
  for (const Solution& solution : library_doubles::SolutionsFor(d->columns, *workspace_bytes)) {
    if (*count < std::min<int>(wanted, kMaxFavourites)) results[(*count)++] = ResultOf(solution);
  }
  return kSuccess;
}

// Like the real one, it does not ask whether the solution fits.
hipblasStatus_t hipblasLtMatmul(void*, Operation* o, const float* alpha, const void* a,
                                Layout* a_layout, const void* b, Layout* b_layout,
                                const float* beta, const void* c, Layout* c_layout, void* d,
                                Layout* d_layout, const Algorithm* algorithm, void* workspace,
                                size_t bytes, void*) {
  std::optional<Gemm> gemm = Describe(*o, *a_layout, *b_layout, *c_layout, *d_layout);
  const auto solution = library_doubles::FindSolution(algorithm->index - kFirstIndex);
  if (!gemm || !solution || c == nullptr || bytes < solution->workspace_bytes()) return kInvalid;
  gemm->alpha = *alpha;
  gemm->beta = *beta;
  gemm->a.data = a;
  gemm->b.data = b;
  gemm->c.data = c;
  gemm->d.data = d;
  const int misfit = solution->Fits(gemm->n) ? 0 : 1;
  const auto work = [gemm = *gemm, misfit](int lost) { gemm.Run(lost | misfit); };
  return solution->Queue(gemm->n, workspace, work) ? kSuccess : kFailed;
}

}  // extern "C"

namespace hipblaslt_ext {

enum class GemmType { HIPBLASLT_GEMM = 1 };

hipblasStatus_t getAllAlgos(void*, GemmType type, hipblasOperation_t, hipblasOperation_t,
                            hipDataType, hipDataType, hipDataType, hipDataType,
                            hipblasComputeType_t, std::vector<Result>& results) {
  results.clear();
  for (const Solution& each : library_doubles::AllSolutions()) results.push_back(ResultOf(each));
  // The real order is that of addresses in memory.
  std::ranges::reverse(results);
  return type == GemmType::HIPBLASLT_GEMM ? kSuccess : kInvalid;
}

int getIndexFromAlgo(Algorithm& algorithm) { return algorithm.index; }

hipblasStatus_t getAlgosFromIndex(void*, std::vector<int>& indices, std::vector<Result>& results) {
  results.clear();
  for (const int index : indices) {
    const auto solution = library_doubles::FindSolution(index - kFirstIndex);
    if (solution) results.push_back(ResultOf(*solution));
  }
  return kSuccess;
}

hipblasStatus_t matmulIsAlgoSupported(void*, Operation* o, const void*, Layout* a, Layout* b,
                                      const void*, Layout* c, Layout* d, Algorithm& algorithm,
                                      size_t& workspace_bytes) {
  const auto solution = library_doubles::FindSolution(algorithm.index - kFirstIndex);
  if (!solution || !Describe(*o, *a, *b, *c, *d) || !solution->Fits(d->columns)) return kInvalid;
  workspace_bytes = solution->workspace_bytes();
  return kSuccess;
}

}  // namespace hipblaslt_ext

// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
