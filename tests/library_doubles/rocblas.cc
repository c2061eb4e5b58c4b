// NOLINTBEGIN(readability-identifier-naming): the names are rocBLAS's.

#include <algorithm>
#include <cstdio>
#include <optional>

#include "tests/library_doubles/arithmetic.h"
#include "tests/library_doubles/solutions.h"

using library_doubles::Solution;
using library_doubles::Type;

namespace {

enum Status { kSuccess = 0, kNotImplemented = 2, kInvalidSize = 4, kFailed = 6, kInvalid = 11 };
enum { kAsStored = 111, kTransposed = 112, kF16 = 150, kF32 = 151, kByIndex = 1, kOnlyCheck = 8 };

struct Handle {
  void* workspace = nullptr;
  size_t workspace_bytes = 0;
};

Type TypeOf(int type) {
  return type == kF32 ? Type::kF32 : type == kF16 ? Type::kF16 : Type::kBf16;
}

// ROCm 7 numbers Tensile's solutions below 0, and leaves the rest to hipBLASLt's.
int IndexOf(const Solution& solution) {
  return library_doubles::IsRocm7() ? -solution.number : solution.number;
}

}  // namespace

extern "C" {

Status rocblas_get_version_string(char* text, size_t bytes) {
  const char* version = library_doubles::IsRocm7() ? "5.0.0.d0b1e000" : "4.4.0.d0b1e000";
  return std::snprintf(text, bytes, "%s", version) < static_cast<int>(bytes) ? kSuccess
                                                                             : kInvalidSize;
}

Status rocblas_create_handle(Handle** handle) {
  *handle = new Handle;
  return kSuccess;
}

Status rocblas_destroy_handle(Handle* handle) {
  delete handle;
  return kSuccess;
}

Status rocblas_set_stream(Handle*, void*) { return kSuccess; }

Status rocblas_set_math_mode(Handle*, int mode) {
  return mode == 0 || mode == 1 ? kSuccess : kInvalid;
}

Status rocblas_set_workspace(Handle* handle, void* address, size_t bytes) {
  *handle = {address, bytes};
  return kSuccess;
}

Status rocblas_gemm_strided_batched_ex(Handle* handle, int a_operation, int b_operation, int m,
                                       int n, int k, const float* alpha, const void* a, int a_type,
                                       int lda, int64_t a_stride, const void* b, int b_type,
                                       int ldb, int64_t b_stride, const float* beta, const void* c,
                                       int c_type, int ldc, int64_t c_stride, void* d, int d_type,
                                       int ldd, int64_t d_stride, int batch, int compute_type,
                                       int algorithm, int32_t index, uint32_t flags) {
  for (const int operation : {a_operation, b_operation}) {
    if (operation != kAsStored && operation != kTransposed) return kInvalid;
  }
  const bool a_turned = a_operation == kTransposed;
  const bool b_turned = b_operation == kTransposed;
  if (lda < (a_turned ? k : m) || ldb < (b_turned ? n : k) || std::min(ldc, ldd) < m) {
    return kInvalidSize;
  }
  if (a_type != b_type || c_type != d_type || (d_type != a_type && d_type != kF32) ||
      compute_type != kF32) {
    return kNotImplemented;
  }
  const bool is_chosen = algorithm == kByIndex && index != 0;
  for (const Solution& solution : library_doubles::SolutionsFor(n, handle->workspace_bytes)) {
    if (is_chosen && IndexOf(solution) != index) continue;
    if ((flags & kOnlyCheck) != 0) return kSuccess;
    const library_doubles::Gemm gemm{.m = m,
                                     .n = n,
                                     .k = k,
                                     .batch = batch,
                                     .alpha = *alpha,
                                     .beta = *beta,
                                     .a = {a, TypeOf(a_type), lda, a_stride, a_turned},
                                     .b = {b, TypeOf(b_type), ldb, b_stride, b_turned},
                                     .c = {c, TypeOf(c_type), ldc, c_stride},
                                     .d = {d, TypeOf(d_type), ldd, d_stride}};
    const auto work = [gemm](int lost) { gemm.Run(lost); };
    return solution.Queue(n, handle->workspace, work) ? kSuccess : kFailed;
  }
  return is_chosen ? kInvalid : kNotImplemented;
}

// Given a list, it leaves `size` as it was.
Status rocblas_gemm_strided_batched_ex_get_solutions(Handle* handle, int, int, int, int n, int,
                                                     const void*, const void*, int, int, int64_t,
                                                     const void*, int, int, int64_t, const void*,
                                                     const void*, int, int, int64_t, void*, int,
                                                     int, int64_t, int, int, int, uint32_t,
                                                     int* list, int* size) {
  const std::vector<Solution> solutions = library_doubles::SolutionsFor(n, handle->workspace_bytes);
  const auto count = static_cast<int>(solutions.size());
  if (list == nullptr) {
    *size = count;
  } else {
    std::transform(solutions.rbegin(), solutions.rbegin() + std::min(*size, count), list, IndexOf);
  }
  return kSuccess;
}

}  // extern "C"

// NOLINTEND(readability-identifier-naming)
