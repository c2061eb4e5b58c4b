#include "common/package/load.h"

#include <utility>

#include "common/library/library.h"
#include "common/library/version.h"
#include "common/package/self_check.h"
#include "common/package/target.h"

namespace tuner {
namespace {

// A solution's number means another kernel, or none, in another release.
void RequireLibraries(const v1::Manifest::Variant& variant) {
  for (const v1::Library& library : variant.libraries()) {
    std::string version;
    try {
      version = ReadLibraryVersion(library.name());
    } catch (const Error& error) {
      throw Unsupported("{}", error.what());
    }
    if (version == library.version()) continue;
    throw Unsupported("it was tuned with {} {}, and this host has {}", library.name(),
                      library.version(), version);
  }
}

void LoadVariant(Device& device, const Package& package, int index, Loaded& loaded) {
  const v1::Manifest::Variant& variant = package.manifest.variants(index);
  RequireLibraries(variant);
  auto instance = std::make_unique<Instance>(device, package, variant);
  const std::string check =
      fmt::format("{} {} {} {}", package.hash, index, device.info().toolchain(),
                  device.info().profile().SerializeAsString());
  loaded.checked = !HasPassed(check);
  if (loaded.checked) {
    CheckOutputs(device, package, *instance);
    RememberPassed(check);
  }
  loaded.instance = std::move(instance);
}

}  // namespace

Loaded LoadPackage(Device& device, const Package& package) {
  const v1::DeviceProfile& target = package.manifest.target();
  const v1::DeviceProfile& profile = device.info().profile();
  RequireCompatible(target, device.info());
  Loaded loaded;
  if (target.compute_units() != profile.compute_units()) {
    loaded.notes.push_back(
        fmt::format("the package was compiled for {} compute units ({}), and this device has {}",
                    target.compute_units(), target.name(), profile.compute_units()));
  }

  const int last = package.manifest.variants_size() - 1;
  for (int index = 0; index < last; ++index) {
    const auto give_up = [&](const Error& error) {
      loaded.notes.push_back(fmt::format(
          "the package runs its own kernels in place of the vendor's library: {}", error.what()));
    };
    try {
      LoadVariant(device, package, index, loaded);
      return loaded;
    } catch (const Unsupported& error) {
      give_up(error);
    } catch (const WrongOutput& error) {
      give_up(error);
    }
  }
  try {
    LoadVariant(device, package, last, loaded);
  } catch (const WrongOutput& error) {
    throw WrongOutput("the package failed its check on {} with {}, so it will not run there: {}",
                      profile.name(), device.info().toolchain(), error.what());
  }
  return loaded;
}

}  // namespace tuner
