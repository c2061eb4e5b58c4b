#include "common/package/target.h"

#include <string>
#include <string_view>
#include <vector>

#include "common/base/error.h"
#include "common/data/names.h"
#include "common/device/chips.h"
#include "common/device/device.h"

namespace tuner {
namespace {

std::string_view ChipOf(std::string_view arch) {
  const Chip* chip = FindChip(arch);
  return chip != nullptr ? chip->arch : arch.substr(0, arch.find(':'));
}

}  // namespace

bool IsCompatible(const v1::DeviceProfile& target, const v1::DeviceProfile& device) {
  if (target.backend() != device.backend()) return false;
  if (target.backend() == v1::BACKEND_OPENCL) return target.arch() == device.arch();
  const auto sets = [](const v1::DeviceProfile& profile, const std::string& feature) {
    return profile.arch().find(feature) != std::string::npos;
  };
  for (const std::string feature : {":sramecc", ":xnack"}) {
    if (sets(target, feature + "+") && sets(device, feature + "-")) return false;
    if (sets(target, feature + "-") && sets(device, feature + "+")) return false;
  }
  return ChipOf(target.arch()) == ChipOf(device.arch());
}

int FirstCompatible(const v1::DeviceProfile& target) {
  const v1::Backend backend = target.backend();
  std::vector<v1::DeviceInfo> devices;
  std::string reason = "its runtime finds none";
  try {
    devices = ListDevices(backend);
  } catch (const Error& error) {
    reason = error.what();
  }
  if (devices.empty()) {
    throw InputError("the package was compiled for {} on {}, and this host has no {} device: {}",
                     target.arch(), Name(target.backend()), Name(backend), reason);
  }
  for (size_t index = 0; index < devices.size(); ++index) {
    if (IsCompatible(target, devices[index].profile())) return static_cast<int>(index);
  }
  return 0;
}

void RequireCompatible(const v1::DeviceProfile& target, const v1::DeviceInfo& device) {
  if (IsCompatible(target, device.profile())) return;
  throw InputError(
      "the package is for another device: it was compiled for {} on {}, and {} is {}; compile the "
      "model again with --target {}",
      target.arch(), Name(target.backend()), device.id(), device.profile().arch(),
      device.profile().backend() == v1::BACKEND_OPENCL ? "opencl" : device.profile().arch());
}

}  // namespace tuner
