#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "common/library/vendor_api.h"

// cuDNN 9's graph API. ROW(member, required, symbol, type).
// clang-format off
#define TUNER_CUDNN_FUNCTIONS(ROW)                                                                 \
  ROW(version, true, cudnnGetVersion, size_t())                                                    \
  ROW(create, true, cudnnCreate, int(void**))                                                      \
  ROW(destroy, true, cudnnDestroy, int(void*))                                                     \
  ROW(set_stream, true, cudnnSetStream, int(void*, void*))                                         \
  ROW(descriptor_create, true, cudnnBackendCreateDescriptor, int(int, void**))                     \
  ROW(descriptor_destroy, true, cudnnBackendDestroyDescriptor, int(void*))                         \
  ROW(set, true, cudnnBackendSetAttribute, int(void*, int, int, int64_t, const void*))             \
  ROW(get, true, cudnnBackendGetAttribute, int(void*, int, int, int64_t, int64_t*, void*))         \
  ROW(finalize, true, cudnnBackendFinalize, int(void*))                                            \
  ROW(execute, true, cudnnBackendExecute, int(void*, void*, void*))

// ROW(our name, its number, cuDNN's name after "CUDNN_").
#define TUNER_CUDNN_NUMBERS(ROW)                                                                   \
  ROW(kF32, 0, DATA_FLOAT)                                                                         \
  ROW(kF16, 2, DATA_HALF)                                                                          \
  ROW(kBf16, 9, DATA_BFLOAT16)                                                                     \
  ROW(kCrossCorrelation, 1, CROSS_CORRELATION)                                                     \
  ROW(kAdd, 0, POINTWISE_ADD)                                                                      \
  ROW(kRelu, 100, POINTWISE_RELU_FWD)                                                              \
  ROW(kGelu, 104, POINTWISE_GELU_FWD)                                                              \
  ROW(kSwish, 106, POINTWISE_SWISH_FWD)                                                            \
  ROW(kGeluTanh, 107, POINTWISE_GELU_APPROX_TANH_FWD)                                              \
  ROW(kInstantHeuristic, 0, HEUR_MODE_INSTANT)                                                     \
  ROW(kSlowHeuristic, 1, HEUR_MODE_B)                                                              \
  ROW(kFallbackHeuristic, 2, HEUR_MODE_FALLBACK)                                                   \
  ROW(kUsesTensorCores, 0, NUMERICAL_NOTE_TENSOR_CORE)                                             \
  ROW(kNarrowsInputs, 1, NUMERICAL_NOTE_DOWN_CONVERT_INPUTS)                                       \
  ROW(kNarrowsSums, 2, NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION)                                 \
  ROW(kCompilesAtRunTime, 0, BEHAVIOR_NOTE_RUNTIME_COMPILATION)                                    \
  /* The kinds of descriptor. */                                                                   \
  ROW(kPointwise, 0, BACKEND_POINTWISE_DESCRIPTOR)                                                 \
  ROW(kConvolution, 1, BACKEND_CONVOLUTION_DESCRIPTOR)                                             \
  ROW(kEngine, 2, BACKEND_ENGINE_DESCRIPTOR)                                                       \
  ROW(kConfig, 3, BACKEND_ENGINECFG_DESCRIPTOR)                                                    \
  ROW(kHeuristic, 4, BACKEND_ENGINEHEUR_DESCRIPTOR)                                                \
  ROW(kPlan, 5, BACKEND_EXECUTION_PLAN_DESCRIPTOR)                                                 \
  ROW(kKnob, 7, BACKEND_KNOB_CHOICE_DESCRIPTOR)                                                    \
  ROW(kForward, 10, BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)                              \
  ROW(kApply, 13, BACKEND_OPERATION_POINTWISE_DESCRIPTOR)                                          \
  ROW(kGraph, 15, BACKEND_OPERATIONGRAPH_DESCRIPTOR)                                               \
  ROW(kPack, 16, BACKEND_VARIANT_PACK_DESCRIPTOR)                                                  \
  ROW(kTensor, 17, BACKEND_TENSOR_DESCRIPTOR)

// ROW(our name, its number, its name after "CUDNN_ATTR_", its type's number, and that one's name
// after "CUDNN_TYPE_", the type of an element).
#define TUNER_CUDNN_ATTRIBUTES(ROW)                                                                \
  ROW(kPointwiseMode, 0, POINTWISE_MODE, 14, POINTWISE_MODE, int)                                  \
  ROW(kPointwiseType, 1, POINTWISE_MATH_PREC, 1, DATA_TYPE, int)                                   \
  ROW(kReluCeiling, 4, POINTWISE_RELU_UPPER_CLIP, 5, DOUBLE, double)                               \
  ROW(kConvolutionType, 100, CONVOLUTION_COMP_TYPE, 1, DATA_TYPE, int)                             \
  ROW(kConvolutionMode, 101, CONVOLUTION_CONV_MODE, 7, CONVOLUTION_MODE, int)                      \
  ROW(kDilations, 102, CONVOLUTION_DILATIONS, 3, INT64, int64_t)                                   \
  ROW(kFilterStrides, 103, CONVOLUTION_FILTER_STRIDES, 3, INT64, int64_t)                          \
  ROW(kPadEnd, 104, CONVOLUTION_POST_PADDINGS, 3, INT64, int64_t)                                  \
  ROW(kPadStart, 105, CONVOLUTION_PRE_PADDINGS, 3, INT64, int64_t)                                 \
  ROW(kAxes, 106, CONVOLUTION_SPATIAL_DIMS, 3, INT64, int64_t)                                     \
  ROW(kHeuristicMode, 200, ENGINEHEUR_MODE, 8, HEUR_MODE, int)                                     \
  ROW(kHeuristicGraph, 201, ENGINEHEUR_OPERATION_GRAPH, 15, BACKEND_DESCRIPTOR, void*)             \
  ROW(kHeuristicResults, 202, ENGINEHEUR_RESULTS, 15, BACKEND_DESCRIPTOR, void*)                   \
  ROW(kConfigEngine, 300, ENGINECFG_ENGINE, 15, BACKEND_DESCRIPTOR, void*)                         \
  ROW(kConfigKnobs, 302, ENGINECFG_KNOB_CHOICES, 15, BACKEND_DESCRIPTOR, void*)                    \
  ROW(kPlanHandle, 400, EXECUTION_PLAN_HANDLE, 0, HANDLE, void*)                                   \
  ROW(kPlanConfig, 401, EXECUTION_PLAN_ENGINE_CONFIG, 15, BACKEND_DESCRIPTOR, void*)               \
  ROW(kPlanWorkspace, 402, EXECUTION_PLAN_WORKSPACE_SIZE, 3, INT64, int64_t)                       \
  ROW(kKnobType, 600, KNOB_CHOICE_KNOB_TYPE, 9, KNOB_TYPE, int)                                    \
  ROW(kKnobValue, 601, KNOB_CHOICE_KNOB_VALUE, 3, INT64, int64_t)                                  \
  ROW(kForwardAlpha, 700, OPERATION_CONVOLUTION_FORWARD_ALPHA, 4, FLOAT, float)                    \
  ROW(kForwardBeta, 701, OPERATION_CONVOLUTION_FORWARD_BETA, 4, FLOAT, float)                      \
  ROW(kForwardConvolution, 702, OPERATION_CONVOLUTION_FORWARD_CONV_DESC, 15, BACKEND_DESCRIPTOR,   \
      void*)                                                                                       \
  ROW(kForwardW, 703, OPERATION_CONVOLUTION_FORWARD_W, 15, BACKEND_DESCRIPTOR, void*)              \
  ROW(kForwardX, 704, OPERATION_CONVOLUTION_FORWARD_X, 15, BACKEND_DESCRIPTOR, void*)              \
  ROW(kForwardY, 705, OPERATION_CONVOLUTION_FORWARD_Y, 15, BACKEND_DESCRIPTOR, void*)              \
  ROW(kApplyPointwise, 750, OPERATION_POINTWISE_PW_DESCRIPTOR, 15, BACKEND_DESCRIPTOR, void*)      \
  ROW(kApplyX, 751, OPERATION_POINTWISE_XDESC, 15, BACKEND_DESCRIPTOR, void*)                      \
  ROW(kApplyB, 752, OPERATION_POINTWISE_BDESC, 15, BACKEND_DESCRIPTOR, void*)                      \
  ROW(kApplyY, 753, OPERATION_POINTWISE_YDESC, 15, BACKEND_DESCRIPTOR, void*)                      \
  ROW(kGraphHandle, 800, OPERATIONGRAPH_HANDLE, 0, HANDLE, void*)                                  \
  ROW(kGraphOperations, 801, OPERATIONGRAPH_OPS, 15, BACKEND_DESCRIPTOR, void*)                    \
  ROW(kTensorAlignment, 900, TENSOR_BYTE_ALIGNMENT, 3, INT64, int64_t)                             \
  ROW(kTensorType, 901, TENSOR_DATA_TYPE, 1, DATA_TYPE, int)                                       \
  ROW(kTensorSizes, 902, TENSOR_DIMENSIONS, 3, INT64, int64_t)                                     \
  ROW(kTensorStrides, 903, TENSOR_STRIDES, 3, INT64, int64_t)                                      \
  ROW(kTensorId, 906, TENSOR_UNIQUE_ID, 3, INT64, int64_t)                                         \
  ROW(kTensorIsVirtual, 907, TENSOR_IS_VIRTUAL, 2, BOOLEAN, bool)                                  \
  ROW(kPackIds, 1000, VARIANT_PACK_UNIQUE_IDS, 3, INT64, int64_t)                                  \
  ROW(kPackAddresses, 1001, VARIANT_PACK_DATA_POINTERS, 6, VOID_PTR, void*)                        \
  ROW(kPackWorkspace, 1003, VARIANT_PACK_WORKSPACE, 6, VOID_PTR, void*)                            \
  ROW(kEngineIndex, 1301, ENGINE_GLOBAL_INDEX, 3, INT64, int64_t)                                  \
  ROW(kEngineNumerics, 1303, ENGINE_NUMERICAL_NOTE, 11, NUMERICAL_NOTE, int)                       \
  ROW(kEngineBehaviour, 1305, ENGINE_BEHAVIOR_NOTE, 19, BEHAVIOR_NOTE, int)
// clang-format on

namespace tuner {
namespace cudnn {

template <typename T>
struct Attribute {
  using Element = T;
  int name;
  int type;
};

#define TUNER_NUMBER_ROW(ours, number, theirs) inline constexpr int ours = number;
#define TUNER_ATTRIBUTE_ROW(ours, number, theirs, type, their_type, element) \
  inline constexpr Attribute<element> ours{number, type};
TUNER_CUDNN_NUMBERS(TUNER_NUMBER_ROW)
TUNER_CUDNN_ATTRIBUTES(TUNER_ATTRIBUTE_ROW)
#undef TUNER_NUMBER_ROW
#undef TUNER_ATTRIBUTE_ROW

}  // namespace cudnn

struct CudnnApi : VendorApi {
  CudnnApi()
      : VendorApi("cudnn", {4004, {2000, 2003, 3000, 3002, 3010, 3012}}){TUNER_CUDNN_FUNCTIONS(
            TUNER_BIND_ROW)}

        std::string Version() const {
    const size_t number = version();
    return fmt::format("{}.{}.{}", number / 10000, number / 100 % 100, number % 100);
  }

  TUNER_CUDNN_FUNCTIONS(TUNER_DECLARE_ROW)
};

}  // namespace tuner
