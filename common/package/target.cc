#include "common/package/target.h"

#include <optional>
#include <string>
#include <string_view>

#include "common/base/error.h"
#include "common/data/names.h"
#include "common/device/chips.h"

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

std::unique_ptr<Device> OpenCompatible(const v1::DeviceProfile& target) {
  std::optional<v1::DeviceInfo> first;
  // ListDevices would load the compiler, so this goes on until there is no such index.
  for (int index = 0;; ++index) {
    try {
      std::unique_ptr<Device> device = OpenDevice(target.backend(), index);
      if (IsCompatible(target, device->info().profile())) return device;
      if (!first) first = device->info();
    } catch (const DeviceError&) {
      throw;
    } catch (const Error& error) {
      if (first) RequireCompatible(target, *first);
      throw InputError(
          "the package was compiled for {} on {}, and this host has no such device: {}",
          target.arch(), Name(target.backend()), error.what());
    }
  }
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
