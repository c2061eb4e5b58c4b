// What the server, which loads no library, knows of them.
#pragma once

#include <algorithm>
#include <string>

#include "tuner/v1/library.pb.h"

namespace tuner {

inline std::string GemmObstacle(const std::string& library, const v1::Gemm& gemm) {
  using v1::Gemm;
  if (library == "rocblas") {
    if (gemm.bias() != Gemm::BIAS_NONE || gemm.activation() != Gemm::ACTIVATION_NONE) {
      return "has no bias or activation";
    }
    if (gemm.scaling() != Gemm::SCALING_NONE) return "has no scales";
    if (gemm.type() >= v1::DATA_TYPE_F8_E4M3) return "has no fp8";
    return "";
  }
  if (library != "hipblaslt" && library != "cublaslt") return "has no GEMM";
  if (library == "cublaslt") {
    if (std::max({gemm.type(), gemm.b_type(), gemm.output_type()}) >= v1::DATA_TYPE_F8_E4M3_FNUZ) {
      return "has no FNUZ types";
    }
    if (gemm.scaling() != Gemm::SCALING_NONE && gemm.type() < v1::DATA_TYPE_F8_E4M3) {
      return "scales only fp8";
    }
    if (gemm.has_alpha() && gemm.alpha() == 0 && gemm.beta() == 1) {
      return "may leave D unwritten when alpha is 0 and beta is 1";
    }
  }
  if (gemm.bias() == Gemm::BIAS_ROWS) return "has no bias along that side of D";
  if (gemm.activation() == Gemm::ACTIVATION_GELU) return "has only the GELU that uses tanh";
  if (gemm.activation() == Gemm::ACTIVATION_RELU6 ||
      (gemm.activation() == Gemm::ACTIVATION_SILU && library == "cublaslt")) {
    return "lacks that activation";
  }
  return "";
}

inline bool IsBiasAndRelu(const v1::Convolution& c) {
  return c.bias() && !c.residual() && c.activation() == v1::Gemm::ACTIVATION_RELU;
}

inline std::string ConvolutionObstacle(const std::string& library, const v1::Convolution& c) {
  using v1::Gemm;
  if (library != "miopen" && library != "cudnn") return "has no convolution";
  if (c.normalized()) return "has no second, normalized output";
  if (library == "cudnn") return "";
  if ((c.has_pad_bottom() && c.pad_bottom() != c.pad_height()) ||
      (c.has_pad_right() && c.pad_right() != c.pad_width())) {
    return "pads opposite sides alike";
  }
  const bool activates = c.activation() != Gemm::ACTIVATION_NONE;
  if (activates && c.activation() != Gemm::ACTIVATION_RELU &&
      c.activation() != Gemm::ACTIVATION_RELU6) {
    return "lacks that activation";
  }
  if (c.type() == v1::DATA_TYPE_BF16 && (activates || c.bias() || c.residual()) &&
      !IsBiasAndRelu(c)) {
    return "has no other epilogue in bf16 than a bias and a ReLU";
  }
  return "";
}

// Why no build of the call's library can do it exactly, or nothing if some build may. Only binding
// the call tells whether the installed one does.
inline std::string KnownObstacle(const v1::LibraryCall& call) {
  std::string obstacle = "has no such operation";
  if (call.has_gemm()) obstacle = GemmObstacle(call.library(), call.gemm());
  if (call.has_convolution()) obstacle = ConvolutionObstacle(call.library(), call.convolution());
  return obstacle.empty() ? "" : call.library() + " " + obstacle;
}

}  // namespace tuner
