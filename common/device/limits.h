#pragma once

#include <optional>
#include <string>

#include "tuner/v1/device.pb.h"
#include "tuner/v1/program.pb.h"

namespace tuner {

// Why `launch` cannot run on the device, with the figure and the limit; nothing if it can. Before
// compiling, pass an empty `kernel`: what is unknown on either side is not enforced.
std::optional<std::string> FitError(const v1::DeviceProfile& device, const v1::Launch& launch,
                                    const v1::CompiledKernel& kernel);

// Why `launch` does not give the kernel the arguments that it takes; nothing if it does, or if the
// kernel's signature is unknown. HIP and CUDA do not check this, and read past a short list.
std::optional<std::string> SignatureError(const v1::Launch& launch,
                                          const v1::CompiledKernel& kernel);

// The share of a compute unit's threads that can be resident, or 0 where unknown.
double Occupancy(const v1::DeviceProfile& device, const v1::Launch& launch,
                 const v1::CompiledKernel& kernel);

}  // namespace tuner
