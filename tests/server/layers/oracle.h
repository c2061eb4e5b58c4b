#pragma once

#include <cstdint>
#include <map>

#include "tests/server/harness/operator_harness.h"
#include "tuner/v1/layer.pb.h"

namespace tuner {

// What an output should hold, by element, before it is rounded to a real type. It follows
// layer.proto point by point in fp64, and shares no code with the product. Integers must be small.
std::map<int64_t, double> Expected(const v1::Layer& layer, const Inputs& inputs, int output);

}  // namespace tuner
