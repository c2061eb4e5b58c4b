#pragma once

#include <string_view>

#include "tuner/v1/device.pb.h"

namespace tuner {

// The built-in profile of a chip ("gfx906", "gfx90a:xnack-", "sm_90") or a product ("mi300x"), in
// any letter case. "gfx1100-wave64" is RDNA with waves of 64, and "mi50-opencl" and "mali-g52" are
// OpenCL devices, for which only a host that has one can compile. Throws an InputError that lists
// the known names.
v1::DeviceProfile BuiltInProfile(std::string_view target);

}  // namespace tuner
