// For the headers of ROCm 6 or 7.
#define __HIP_PLATFORM_AMD__
#define ROCBLAS_BETA_FEATURES_API
#define ROCBLAS_NO_DEPRECATED_WARNINGS
#include <hipblaslt/hipblaslt.h>
#include <miopen/miopen.h>
#include <rocblas/rocblas.h>

#include "common/library/lt_api.h"
#include "common/library/miopen_api.h"
#include "common/library/rocblas_api.h"
#include "tests/common/device/abi/same_call.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define SHARED(member, suffix, type) \
  static_assert(kSameCall<type, decltype(hipblasLt##suffix)>, #suffix);
// NOLINTEND(bugprone-macro-parentheses)

namespace tuner::lt {

TUNER_LT_FUNCTIONS(SHARED)
TUNER_HIPBLASLT_FUNCTIONS(TUNER_SAME_ROW)

static_assert(sizeof(HipResult) == sizeof(hipblasLtMatmulHeuristicResult_t));
static_assert(offsetof(HipResult, status) == offsetof(hipblasLtMatmulHeuristicResult_t, state));

TUNER_SAME_NUMBER(kPlain, HIPBLASLT_EPILOGUE_DEFAULT);
TUNER_SAME_NUMBER(kRelu, HIPBLASLT_EPILOGUE_RELU);
TUNER_SAME_NUMBER(kBias, HIPBLASLT_EPILOGUE_BIAS);
TUNER_SAME_NUMBER(kGelu | kBias, HIPBLASLT_EPILOGUE_GELU_BIAS);
TUNER_SAME_NUMBER(kMaxWorkspace, HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
TUNER_SAME_NUMBER(kHipNumbers.batch_count, HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
TUNER_SAME_NUMBER(kHipNumbers.batch_stride, HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
TUNER_SAME_NUMBER(kHipNumbers.transpose_of_a + 1, HIPBLASLT_MATMUL_DESC_TRANSB);
TUNER_SAME_NUMBER(kHipNumbers.epilogue, HIPBLASLT_MATMUL_DESC_EPILOGUE);
TUNER_SAME_NUMBER(kHipNumbers.bias, HIPBLASLT_MATMUL_DESC_BIAS_POINTER);
TUNER_SAME_NUMBER(kHipNumbers.bias_type, HIPBLASLT_MATMUL_DESC_BIAS_DATA_TYPE);
TUNER_SAME_NUMBER(kHipNumbers.scale_of_a + 1, HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER);
TUNER_SAME_NUMBER(kHipNumbers.as_stored, HIPBLAS_OP_N);
TUNER_SAME_NUMBER(kHipNumbers.transposed, HIPBLAS_OP_T);
TUNER_SAME_NUMBER(kHipNumbers.compute_f32, HIPBLAS_COMPUTE_32F);
TUNER_SAME_NUMBER(kHipNumbers.compute_tf32, HIPBLAS_COMPUTE_32F_FAST_TF32);
#if HIPBLASLT_VERSION_MAJOR >= 1
TUNER_SAME_NUMBER(kSwish, HIPBLASLT_EPILOGUE_SWISH_EXT);
TUNER_SAME_NUMBER(kScaleModeOfA + 1, HIPBLASLT_MATMUL_DESC_B_SCALE_MODE);
TUNER_SAME_NUMBER(kScaleByVector, HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
#elif HIPBLASLT_VERSION_MINOR >= 10
TUNER_SAME_NUMBER(kHipScaleVectorOfA + 1, HIPBLASLT_MATMUL_DESC_B_SCALE_POINTER_VEC_EXT);
#endif

}  // namespace tuner::lt

namespace tuner::rocblas {

TUNER_ROCBLAS_FUNCTIONS(TUNER_SAME_ROW)

TUNER_SAME_NUMBER(kAsStored, rocblas_operation_none);
TUNER_SAME_NUMBER(kTransposed, rocblas_operation_transpose);
TUNER_SAME_NUMBER(kF16, rocblas_datatype_f16_r);
TUNER_SAME_NUMBER(kF32, rocblas_datatype_f32_r);
TUNER_SAME_NUMBER(kBf16, rocblas_datatype_bf16_r);
TUNER_SAME_NUMBER(kByIndex, rocblas_gemm_algo_solution_index);
TUNER_SAME_NUMBER(kXf32Math, rocblas_xf32_xdl_math_op);
TUNER_SAME_NUMBER(kOnlyCheck, rocblas_gemm_flags_check_solution_index);

}  // namespace tuner::rocblas

namespace tuner::miopen {

TUNER_MIOPEN_FUNCTIONS(TUNER_SAME_ROW)

static_assert(sizeof(Found) == sizeof(miopenConvAlgoPerf_t));
static_assert(sizeof(Solution) == sizeof(miopenConvSolution_t));
static_assert(offsetof(Solution, id) == offsetof(miopenConvSolution_t, solution_id));

TUNER_SAME_NUMBER(kF16, miopenHalf);
TUNER_SAME_NUMBER(kF32, miopenFloat);
TUNER_SAME_NUMBER(kBf16, miopenBFloat16);
TUNER_SAME_NUMBER(kRelu, miopenActivationRELU);
TUNER_SAME_NUMBER(kClippedRelu, miopenActivationCLIPPEDRELU);
TUNER_SAME_NUMBER(kConvolution, miopenConvolution);
TUNER_SAME_NUMBER(kAdd, miopenTensorOpAdd);
TUNER_SAME_NUMBER(kVerticalFusion, miopenVerticalFusion);

}  // namespace tuner::miopen
