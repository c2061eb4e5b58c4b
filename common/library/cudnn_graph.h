#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/library/convolution_tensors.h"
#include "common/library/cudnn_descriptor.h"

namespace tuner {

// A convolution and its epilogue as one of cuDNN's graphs, for any buffers of one alignment.
class CudnnGraph {
 public:
  struct Plan {
    // Its engine and knobs, as cuDNN's front end writes them: "eng34_k2=1_k14=3".
    std::string name;
    CudnnDescriptor descriptor;
    size_t workspace_bytes;
  };

  CudnnGraph(const CudnnApi& api, void* handle, const v1::Convolution& convolution,
             unsigned alignment, size_t workspace_limit);

  // The operator's names for the buffers. Each one's id in the graph is its place, counted from 1.
  static std::vector<std::string> BuffersOf(const v1::Convolution& convolution);

  // With no name, the first of the heuristic's that works, as in PyTorch. Null if there is none.
  const Plan* Find(const std::string& name);
  std::vector<std::string> Solutions();

 private:
  struct Choice {
    std::string name;
    CudnnDescriptor config;
    bool compiles;
  };

  CudnnDescriptor& Keep(int kind);
  void* AddTensor(const Tensor4& tensor, const std::string& buffer);
  void AddPointwise(int mode, void* x, void* b, void* y);
  void AddConvolution(const ConvolutionTensors& tensors, void* y);

  // What one of cuDNN's heuristics offers, without those that round more than the operator may.
  const std::vector<Choice>& Choices(int heuristic);
  const Plan* Build(const Choice& choice);

  const CudnnApi& api_;
  void* const handle_;
  const v1::Convolution convolution_;
  const unsigned alignment_;
  const size_t workspace_limit_;
  // All that the graph is made of, which must outlive it.
  std::vector<CudnnDescriptor> parts_;
  std::vector<void*> operations_;
  CudnnDescriptor graph_;
  std::map<int, std::vector<Choice>> choices_;
  // Empty where a choice has failed.
  std::map<std::string, std::optional<Plan>> plans_;
};

}  // namespace tuner
