// The forms that a layer's kernel can take on one device.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "server/layers/analysis.h"
#include "server/operators/product_machine.h"
#include "tuner/v1/device.pb.h"
#include "tuner/v1/program.pb.h"

namespace tuner::layers {

struct Forms {
  struct Form {
    // A rough estimate, which only has to rank them.
    double cycles;
    std::vector<int64_t> values;
  };

  std::vector<std::string> parameters;
  std::vector<Form> list;
  // Expressions over the parameters.
  std::vector<std::string> features;
  std::function<v1::Program(const std::vector<int64_t>& values)> build;
};

// `analysis` is in primitives. The first is for all layers but attention.
Forms PointForms(const Analysis& analysis, const v1::DeviceProfile& device);
Forms AttentionForms(const Analysis& analysis, const v1::DeviceProfile& device);

// The sizes of block worth trying. Where lanes shuffle, they are whole waves.
inline std::vector<int64_t> BlockSizes(const Machine& machine, bool is_cpu) {
  const double least = is_cpu ? 16 : machine.backend == v1::BACKEND_OPENCL ? 32 : machine.wave_size;
  std::vector<int64_t> sizes;
  for (int64_t size = 1; size <= machine.max_threads && (!is_cpu || size <= 64); size *= 2) {
    if (size >= least || 2 * size > machine.max_threads) sizes.push_back(size);
  }
  return sizes;
}

}  // namespace tuner::layers
