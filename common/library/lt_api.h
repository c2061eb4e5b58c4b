#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "common/library/vendor_api.h"

// hipBLASLt mirrors cuBLASLt, so one table serves both. ROW(member, suffix of the symbol, type).
// clang-format off
#define TUNER_LT_FUNCTIONS(ROW)                                                                    \
  ROW(create, Create, int(void**))                                                                 \
  ROW(destroy, Destroy, int(void*))                                                                \
  ROW(layout_create, MatrixLayoutCreate, int(void**, int, uint64_t, uint64_t, int64_t))            \
  ROW(layout_destroy, MatrixLayoutDestroy, int(void*))                                             \
  ROW(layout_set, MatrixLayoutSetAttribute, int(void*, int, const void*, size_t))                  \
  ROW(operation_create, MatmulDescCreate, int(void**, int, int))                                   \
  ROW(operation_destroy, MatmulDescDestroy, int(void*))                                            \
  ROW(operation_set, MatmulDescSetAttribute, int(void*, int, const void*, size_t))                 \
  ROW(preference_create, MatmulPreferenceCreate, int(void**))                                      \
  ROW(preference_destroy, MatmulPreferenceDestroy, int(void*))                                     \
  ROW(preference_set, MatmulPreferenceSetAttribute, int(void*, int, const void*, size_t))          \
  ROW(heuristic, MatmulAlgoGetHeuristic,                                                           \
      int(void*, void*, void*, void*, void*, void*, void*, int, void*, int*))                      \
  ROW(matmul, Matmul,                                                                              \
      int(void*, void*, const void*, const void*, void*, const void*, void*, const void*,          \
          const void*, void*, void*, void*, const void*, void*, size_t, void*))

// ROW(member, required, symbol, type), for what only one of them has.
#define TUNER_CUBLASLT_FUNCTIONS(ROW)                                                              \
  ROW(cuda_version, true, cublasLtGetVersion, size_t())                                            \
  ROW(cuda_algorithm_init, true, cublasLtMatmulAlgoInit,                                           \
      int(void*, int, int, int, int, int, int, int, void*))                                        \
  ROW(cuda_algorithm_set, true, cublasLtMatmulAlgoConfigSetAttribute,                              \
      int(void*, int, const void*, size_t))                                                        \
  ROW(cuda_algorithm_get, true, cublasLtMatmulAlgoConfigGetAttribute,                              \
      int(const void*, int, void*, size_t, size_t*))                                               \
  ROW(cuda_algorithm_check, true, cublasLtMatmulAlgoCheck,                                         \
      int(void*, void*, void*, void*, void*, void*, const void*, void*))

#define TUNER_HIPBLASLT_FUNCTIONS(ROW)                                                             \
  ROW(hip_version, true, hipblasLtGetVersion, int(void*, int*))                                    \
  ROW(hip_revision, true, hipblasLtGetGitRevision, int(void*, char*))

// These are C++, in the namespace hipblaslt_ext. A reference is passed as a pointer.
#define TUNER_HIPBLASLT_EXT_FUNCTIONS(ROW)                                                         \
  ROW(hip_all_algorithms, true, _ZN13hipblaslt_ext11getAllAlgosEPvNS_8GemmTypeE18hipblasOperation_tS2_11hipDataTypeS3_S3_S3_20hipblasComputeType_tRSt6vectorI33_hipblasLtMatmulHeuristicResult_tSaIS6_EE, \
      int(void*, int, int, int, int, int, int, int, int, std::vector<lt::HipResult>*))             \
  ROW(hip_from_index, true, _ZN13hipblaslt_ext17getAlgosFromIndexEPvRSt6vectorIiSaIiEERS1_I33_hipblasLtMatmulHeuristicResult_tSaIS5_EE, \
      int(void*, std::vector<int>*, std::vector<lt::HipResult>*))                                  \
  ROW(hip_index, true, _ZN13hipblaslt_ext16getIndexFromAlgoER22_hipblasLtMatmulAlgo_t, int(void*)) \
  ROW(hip_is_supported, true, _ZN13hipblaslt_ext21matmulIsAlgoSupportedEPvP27hipblasLtMatmulDescOpaque_tPKvP29hipblasLtMatrixLayoutOpaque_tS6_S4_S6_S6_R22_hipblasLtMatmulAlgo_tRm, \
      int(void*, void*, const void*, void*, void*, const void*, void*, void*, void*, size_t*))
// clang-format on

namespace tuner {
namespace lt {

// Has room for either library's.
using Algorithm = std::array<uint64_t, 8>;

template <size_t kWords>
struct Result {
  std::array<uint64_t, kWords> algorithm;
  size_t workspace_bytes;
  int status;
  float waves;
  std::array<int, 4> reserved;
};
using HipResult = Result<3>;
using CudaResult = Result<8>;

// Both libraries give these the same numbers, where they have them.
enum Type {
  kF32 = 0,
  kF16 = 2,
  kBf16 = 14,
  kE4m3 = 28,
  kE5m2 = 29,
  kE4m3Fnuz = 1000,
  kE5m2Fnuz = 1001,
};
enum Epilogue { kPlain = 1, kRelu = 2, kBias = 4, kGelu = 32, kSwish = 65536 };
enum Preference {
  kMaxWorkspace = 1,
  kReductionSchemes = 3,
  // Those of B, C and D follow.
  kAlignmentOfA = 5,
};
// Each attribute of an operation that is about A is followed by the same about B.
inline constexpr int kScaleModeOfA = 31;
inline constexpr int kScaleByVector = 3;
// In its place before hipBLASLt 1.0, which gave the number another meaning.
inline constexpr int kHipScaleVectorOfA = 102;
inline constexpr int kHipPlainGemm = 1;

// What differs.
struct Numbers {
  int as_stored;
  int transposed;
  int compute_f32;
  int compute_tf32;
  // Attributes of a layout.
  int batch_count;
  int batch_stride;
  // Attributes of an operation.
  int transpose_of_a;
  int epilogue;
  int bias;
  int bias_type;
  int scale_of_a;
};
inline constexpr Numbers kHipNumbers{111, 112, 2, 6, 0, 1, 0, 2, 3, 4, 5};
inline constexpr Numbers kCudaNumbers{0, 1, 68, 77, 5, 6, 3, 7, 8, 26, 17};

// The attributes that make up one of cuBLASLt's algorithms. The first is its id.
struct Setting {
  const char* name;
  int attribute;
  size_t bytes;
};
inline constexpr int kReductionScheme = 3;
inline constexpr std::array<Setting, 9> kCudaSettings = {{{"algo", 0, 4},
                                                          {"tile", 1, 4},
                                                          {"stages", 6, 4},
                                                          {"cluster", 8, 2},
                                                          {"split", 2, 4},
                                                          {"sum", kReductionScheme, 4},
                                                          {"swizzle", 4, 4},
                                                          {"inner", 7, 2},
                                                          {"custom", 5, 4}}};
inline constexpr uint32_t kReduceInComputeType = 2;
inline constexpr uint32_t kReduceAnyhow = 7;

}  // namespace lt

// hipBLASLt or cuBLASLt.
struct LtApi : VendorApi {
  explicit LtApi(v1::Backend backend);

  // hipBLASLt's ends with its revision, which PyTorch and its own override file check.
  std::string Version() const;
  // Major * 100000 + minor * 100 + patch.
  int HipVersion() const;

  const bool is_hip;
  const lt::Numbers numbers;

#define TUNER_SHARED_ROW(member, suffix, type) GpuFunction<type> member;
  TUNER_LT_FUNCTIONS(TUNER_SHARED_ROW)
#undef TUNER_SHARED_ROW
  TUNER_CUBLASLT_FUNCTIONS(TUNER_DECLARE_ROW)
  TUNER_HIPBLASLT_FUNCTIONS(TUNER_DECLARE_ROW)
  TUNER_HIPBLASLT_EXT_FUNCTIONS(TUNER_DECLARE_ROW)
};

}  // namespace tuner
