#include <cublasLt.h>
#include <cudnn.h>

#include "common/library/cudnn_api.h"
#include "common/library/lt_api.h"
#include "tests/common/device/abi/same_call.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define SHARED(member, suffix, type) \
  static_assert(kSameCall<type, decltype(cublasLt##suffix)>, #suffix);
#define NUMBER(ours, number, theirs) TUNER_SAME_NUMBER(ours, CUDNN_##theirs);
#define ATTRIBUTE(ours, number, theirs, type_number, their_type, element) \
  TUNER_SAME_NUMBER(ours.name, CUDNN_ATTR_##theirs);                      \
  TUNER_SAME_NUMBER(ours.type, CUDNN_TYPE_##their_type);
// NOLINTEND(bugprone-macro-parentheses)

namespace tuner::lt {

TUNER_LT_FUNCTIONS(SHARED)
TUNER_CUBLASLT_FUNCTIONS(TUNER_SAME_ROW)

static_assert(sizeof(Algorithm) == sizeof(cublasLtMatmulAlgo_t));
static_assert(sizeof(CudaResult) == sizeof(cublasLtMatmulHeuristicResult_t));
static_assert(offsetof(CudaResult, status) == offsetof(cublasLtMatmulHeuristicResult_t, state));

TUNER_SAME_NUMBER(kF32, CUDA_R_32F);
TUNER_SAME_NUMBER(kF16, CUDA_R_16F);
TUNER_SAME_NUMBER(kBf16, CUDA_R_16BF);
TUNER_SAME_NUMBER(kE4m3, CUDA_R_8F_E4M3);
TUNER_SAME_NUMBER(kE5m2, CUDA_R_8F_E5M2);
TUNER_SAME_NUMBER(kPlain, CUBLASLT_EPILOGUE_DEFAULT);
TUNER_SAME_NUMBER(kRelu, CUBLASLT_EPILOGUE_RELU);
TUNER_SAME_NUMBER(kBias, CUBLASLT_EPILOGUE_BIAS);
TUNER_SAME_NUMBER(kGelu | kBias, CUBLASLT_EPILOGUE_GELU_BIAS);
TUNER_SAME_NUMBER(kMaxWorkspace, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES);
TUNER_SAME_NUMBER(kReductionSchemes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK);
TUNER_SAME_NUMBER(kAlignmentOfA, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES);
TUNER_SAME_NUMBER(kAlignmentOfA + 3, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES);
TUNER_SAME_NUMBER(kReduceInComputeType, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
TUNER_SAME_NUMBER(kReduceAnyhow, CUBLASLT_REDUCTION_SCHEME_MASK);
#if CUBLAS_VER_MAJOR >= 13
TUNER_SAME_NUMBER(kScaleModeOfA + 1, CUBLASLT_MATMUL_DESC_B_SCALE_MODE);
TUNER_SAME_NUMBER(kScaleByVector, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F);
#endif

TUNER_SAME_NUMBER(kCudaNumbers.as_stored, CUBLAS_OP_N);
TUNER_SAME_NUMBER(kCudaNumbers.transposed, CUBLAS_OP_T);
TUNER_SAME_NUMBER(kCudaNumbers.compute_f32, CUBLAS_COMPUTE_32F);
TUNER_SAME_NUMBER(kCudaNumbers.compute_tf32, CUBLAS_COMPUTE_32F_FAST_TF32);
TUNER_SAME_NUMBER(kCudaNumbers.batch_count, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
TUNER_SAME_NUMBER(kCudaNumbers.batch_stride, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET);
TUNER_SAME_NUMBER(kCudaNumbers.transpose_of_a + 1, CUBLASLT_MATMUL_DESC_TRANSB);
TUNER_SAME_NUMBER(kCudaNumbers.epilogue, CUBLASLT_MATMUL_DESC_EPILOGUE);
TUNER_SAME_NUMBER(kCudaNumbers.bias, CUBLASLT_MATMUL_DESC_BIAS_POINTER);
TUNER_SAME_NUMBER(kCudaNumbers.bias_type, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE);
TUNER_SAME_NUMBER(kCudaNumbers.scale_of_a + 1, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER);

TUNER_SAME_NUMBER(kCudaSettings[0].attribute, CUBLASLT_ALGO_CONFIG_ID);
TUNER_SAME_NUMBER(kCudaSettings[1].attribute, CUBLASLT_ALGO_CONFIG_TILE_ID);
TUNER_SAME_NUMBER(kCudaSettings[2].attribute, CUBLASLT_ALGO_CONFIG_STAGES_ID);
TUNER_SAME_NUMBER(kCudaSettings[3].attribute, CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID);
TUNER_SAME_NUMBER(kCudaSettings[4].attribute, CUBLASLT_ALGO_CONFIG_SPLITK_NUM);
TUNER_SAME_NUMBER(kCudaSettings[5].attribute, CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME);
TUNER_SAME_NUMBER(kCudaSettings[6].attribute, CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING);
TUNER_SAME_NUMBER(kCudaSettings[7].attribute, CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID);
TUNER_SAME_NUMBER(kCudaSettings[8].attribute, CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION);

}  // namespace tuner::lt

namespace tuner::cudnn {

TUNER_CUDNN_FUNCTIONS(TUNER_SAME_ROW)
TUNER_CUDNN_NUMBERS(NUMBER)
TUNER_CUDNN_ATTRIBUTES(ATTRIBUTE)

}  // namespace tuner::cudnn
