// Which devices a package's code runs on.
#pragma once

#include <memory>

#include "common/device/device.h"
#include "tuner/v1/device.pb.h"

namespace tuner {

// Whether code compiled for `target` loads on `device`: the same back end and chip, and on AMD no
// feature, such as xnack, that the two set differently.
bool IsCompatible(const v1::DeviceProfile& target, const v1::DeviceProfile& device);

// Opens this host's first compatible device, as OpenDevice does. It needs no compiler. Throws an
// InputError that names the target if there is none.
std::unique_ptr<Device> OpenCompatible(const v1::DeviceProfile& target);

// Throws an InputError that names both, and the remedy, unless they are compatible.
void RequireCompatible(const v1::DeviceProfile& target, const v1::DeviceInfo& device);

}  // namespace tuner
