#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "common/library/vendor_api.h"

// ROW(member, required, symbol, type).
// clang-format off
#define TUNER_MIOPEN_FUNCTIONS(ROW)                                                                \
  ROW(version, true, miopenGetVersion, int(size_t*, size_t*, size_t*))                             \
  ROW(create, true, miopenCreateWithStream, int(void**, void*))                                    \
  ROW(destroy, true, miopenDestroy, int(void*))                                                    \
  ROW(set_stream, true, miopenSetStream, int(void*, void*))                                        \
  ROW(tensor_create, true, miopenCreateTensorDescriptor, int(void**))                              \
  ROW(tensor_destroy, true, miopenDestroyTensorDescriptor, int(void*))                             \
  ROW(tensor_set, true, miopenSetTensorDescriptor, int(void*, int, int, const int*, const int*))   \
  ROW(convolution_create, true, miopenCreateConvolutionDescriptor, int(void**))                    \
  ROW(convolution_destroy, true, miopenDestroyConvolutionDescriptor, int(void*))                   \
  ROW(convolution_set, true, miopenInitConvolutionDescriptor,                                      \
      int(void*, int, int, int, int, int, int, int))                                               \
  ROW(convolution_groups, true, miopenSetConvolutionGroupCount, int(void*, int))                   \
  ROW(convolution_attribute, true, miopenSetConvolutionAttribute, int(void*, int, int))            \
  ROW(find_workspace, true, miopenConvolutionForwardGetWorkSpaceSize,                              \
      int(void*, void*, void*, void*, void*, size_t*))                                             \
  ROW(find, true, miopenFindConvolutionForwardAlgorithm,                                           \
      int(void*, void*, const void*, void*, const void*, void*, void*, void*, int, int*, void*,    \
          void*, size_t, bool))                                                                    \
  ROW(solutions, true, miopenConvolutionForwardGetSolution,                                        \
      int(void*, void*, void*, void*, void*, size_t, size_t*, void*))                              \
  ROW(compile, true, miopenConvolutionForwardCompileSolution,                                      \
      int(void*, void*, void*, void*, void*, uint64_t))                                            \
  ROW(convolve, true, miopenConvolutionForwardImmediate,                                           \
      int(void*, void*, const void*, void*, const void*, void*, void*, void*, void*, size_t,       \
          uint64_t))                                                                               \
  ROW(combine, true, miopenOpTensor,                                                               \
      int(void*, int, const void*, void*, const void*, const void*, void*, const void*,            \
          const void*, void*, void*))                                                              \
  ROW(activation_create, true, miopenCreateActivationDescriptor, int(void**))                      \
  ROW(activation_destroy, true, miopenDestroyActivationDescriptor, int(void*))                     \
  ROW(activation_set, true, miopenSetActivationDescriptor,                                         \
      int(void*, int, double, double, double))                                                     \
  ROW(activate, true, miopenActivationForward,                                                     \
      int(void*, void*, const void*, void*, const void*, const void*, void*, void*))               \
  ROW(plan_create, true, miopenCreateFusionPlan, int(void**, int, void*))                          \
  ROW(plan_destroy, true, miopenDestroyFusionPlan, int(void*))                                     \
  ROW(plan_convolution, true, miopenCreateOpConvForward, int(void*, void**, void*, void*))         \
  ROW(plan_bias, true, miopenCreateOpBiasForward, int(void*, void**, void*))                       \
  ROW(plan_activation, true, miopenCreateOpActivationForward, int(void*, void**, int))             \
  ROW(plan_compile, true, miopenCompileFusionPlan, int(void*, void*))                              \
  ROW(plan_execute, true, miopenExecuteFusionPlan,                                                 \
      int(void*, void*, void*, const void*, void*, void*, void*))                                  \
  ROW(arguments_create, true, miopenCreateOperatorArgs, int(void**))                               \
  ROW(arguments_destroy, true, miopenDestroyOperatorArgs, int(void*))                              \
  ROW(give_convolution, true, miopenSetOpArgsConvForward,                                          \
      int(void*, void*, const void*, const void*, const void*))                                    \
  ROW(give_bias, true, miopenSetOpArgsBiasForward,                                                 \
      int(void*, void*, const void*, const void*, const void*))                                    \
  ROW(give_activation, true, miopenSetOpArgsActivForward,                                          \
      int(void*, void*, const void*, const void*, double, double, double))
// clang-format on

namespace tuner {
namespace miopen {

enum Type { kF16 = 0, kF32 = 1, kBf16 = 5 };
enum Activation { kRelu = 3, kClippedRelu = 7 };
inline constexpr int kConvolution = 0;
inline constexpr int kAdd = 0;
inline constexpr int kVerticalFusion = 0;
// An attribute of a convolution, its value that rules TF32 out, and the first version that may have
// it.
inline constexpr int kMathType = 3;
inline constexpr int kPedanticMath = 1;
inline constexpr std::array<size_t, 3> kVersionWithMathType = {3, 5, 1};

// Factors are passed by address.
inline constexpr float kOne = 1;
inline constexpr float kZero = 0;

struct Found {
  int algorithm;
  float milliseconds;
  size_t workspace_bytes;
};

struct Solution {
  float milliseconds;
  size_t workspace_bytes;
  uint64_t id;
  int algorithm;
};

}  // namespace miopen

struct MiopenApi : VendorApi {
  MiopenApi() : VendorApi("miopen", {4, {2, 3, 6, 8}}) { TUNER_MIOPEN_FUNCTIONS(TUNER_BIND_ROW); }

  std::array<size_t, 3> VersionNumbers() const {
    size_t major = 0;
    size_t minor = 0;
    size_t patch = 0;
    Prepare(version, &major, &minor, &patch);
    return {major, minor, patch};
  }

  std::string Version() const {
    const auto [major, minor, patch] = VersionNumbers();
    return fmt::format("{}.{}.{}", major, minor, patch);
  }

  TUNER_MIOPEN_FUNCTIONS(TUNER_DECLARE_ROW)
};

}  // namespace tuner
