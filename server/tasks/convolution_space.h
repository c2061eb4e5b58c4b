#pragma once

#include <memory>
#include <vector>

#include "server/search/space.h"
#include "server/tasks/convolution_tiling.h"
#include "tuner/v1/device.pb.h"

namespace tuner {

struct GemmSpace {
  // What the device can run, less what the cost model puts far behind its favourite.
  std::shared_ptr<const Space> space;
  Config favourite;
  std::vector<Expression> features;
};

// Throws InputError if the device can run no configuration.
GemmSpace MakeGemmSpace(const GemmShape& shape, const v1::DeviceProfile& device);

// Whether the device copies from global to shared memory without passing through registers.
bool HasAsyncCopy(const v1::DeviceProfile& device);

// How many terms of the reduction to unroll. Compile time grows with the unrolled multiply-adds.
double UnrolledTerms(const Choice<double>& choice);

}  // namespace tuner
