#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "common/library/vendor_api.h"

// Up to the compute type and the algorithm.
// clang-format off
#define TUNER_ROCBLAS_GEMM_PARAMETERS                                                              \
  void*, int, int, int, int, int, const void*, const void*, int, int, int64_t, const void*, int,   \
  int, int64_t, const void*, const void*, int, int, int64_t, void*, int, int, int64_t, int, int, int

// ROW(member, required, symbol, type).
#define TUNER_ROCBLAS_FUNCTIONS(ROW)                                                               \
  ROW(version, true, rocblas_get_version_string, int(char*, size_t))                               \
  ROW(create, true, rocblas_create_handle, int(void**))                                            \
  ROW(destroy, true, rocblas_destroy_handle, int(void*))                                           \
  ROW(set_stream, true, rocblas_set_stream, int(void*, void*))                                     \
  ROW(set_workspace, true, rocblas_set_workspace, int(void*, void*, size_t))                       \
  ROW(set_math_mode, false, rocblas_set_math_mode, int(void*, int))                                \
  ROW(gemm, true, rocblas_gemm_strided_batched_ex,                                                 \
      int(TUNER_ROCBLAS_GEMM_PARAMETERS, int32_t, uint32_t))                                       \
  ROW(solutions, true, rocblas_gemm_strided_batched_ex_get_solutions,                              \
      int(TUNER_ROCBLAS_GEMM_PARAMETERS, uint32_t, int*, int*))
// clang-format on

namespace tuner {
namespace rocblas {

enum Operation { kAsStored = 111, kTransposed = 112 };
enum Type { kF16 = 150, kF32 = 151, kBf16 = 168 };
enum Algorithm { kStandard = 0, kByIndex = 1 };
enum MathMode { kDefaultMath = 0, kXf32Math = 1 };
// A flag: say whether the solution fits, and run nothing.
inline constexpr uint32_t kOnlyCheck = 8;

}  // namespace rocblas

struct RocblasApi : VendorApi {
  RocblasApi() : VendorApi("rocblas", {5, {2, 4, 11}}) { TUNER_ROCBLAS_FUNCTIONS(TUNER_BIND_ROW); }

  std::string Version() const {
    std::array<char, 256> text{};
    Prepare(version, text.data(), text.size());
    return text.data();
  }

  TUNER_ROCBLAS_FUNCTIONS(TUNER_DECLARE_ROW)
};

}  // namespace tuner
