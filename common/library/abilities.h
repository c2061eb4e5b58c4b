// What the server, which loads no library, knows of them.
#pragma once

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
  if (gemm.bias() == Gemm::BIAS_ROWS) return "has no bias along that side of D";
  if (gemm.activation() == Gemm::ACTIVATION_GELU) return "has only the GELU that uses tanh";
  if (gemm.activation() == Gemm::ACTIVATION_RELU6 ||
      (gemm.activation() == Gemm::ACTIVATION_SILU && library == "cublaslt")) {
    return "lacks that activation";
  }
  return "";
}

inline std::string ConvolutionObstacle(const std::string& library, const v1::Convolution& c) {
  using v1::Gemm;
  if (library != "miopen" && library != "cudnn") return "has no convolution";
  if (c.normalized()) return "has no second, normalized output";
  if (library == "miopen" && ((c.has_pad_bottom() && c.pad_bottom() != c.pad_height()) ||
                              (c.has_pad_right() && c.pad_right() != c.pad_width()))) {
    return "pads opposite sides alike";
  }
  if (library == "miopen" && c.activation() != Gemm::ACTIVATION_NONE &&
      c.activation() != Gemm::ACTIVATION_RELU && c.activation() != Gemm::ACTIVATION_RELU6) {
    return "lacks that activation";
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
