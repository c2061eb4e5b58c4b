#pragma once

#include "common/library/miopen_api.h"

namespace tuner {

// A convolution, a bias and a ReLU as one of MIOpen's kernels.
class MiopenFusion {
 public:
  // MIOpen's descriptors, which must outlive this, and two of the device's buffers.
  struct Parts {
    void* x;
    void* w;
    void* b;
    void* y;
    void* convolution;
    const void* weights;
    const void* bias;
  };

  // Throws Unsupported if MIOpen has no such kernel for these sizes.
  MiopenFusion(const MiopenApi& api, void* handle, const Parts& parts);

  void Run(void* handle, const void* input, void* output) const;

 private:
  const MiopenApi& api_;
  const Parts parts_;
  const LibraryHandle plan_;
  const LibraryHandle arguments_;
};

}  // namespace tuner
