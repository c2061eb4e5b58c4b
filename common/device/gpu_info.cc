#include "common/device/gpu_info.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>

#include "common/device/backends.h"
#include "common/device/chips.h"
#include "common/device/rtc_api.h"

namespace tuner {
namespace {

// 0 if this version of the runtime does not know it.
uint32_t Attribute(const GpuApi& api, int device, int attribute) {
  int value = 0;
  const int status = api.device_attribute(&value, attribute, device);
  if (status == gpu::kInvalidValue) return 0;
  api.Check(api.device_attribute.symbol, status);
  return static_cast<uint32_t>(value);
}

v1::Extent ReadExtent(const GpuApi& api, int device, int attribute_x) {
  v1::Extent extent;
  extent.set_x(Attribute(api, device, attribute_x));
  extent.set_y(Attribute(api, device, attribute_x + 1));
  extent.set_z(Attribute(api, device, attribute_x + 2));
  return extent;
}

std::string ReadText(const GpuApi& api, const GpuFunction<int(char*, int, int)>& function,
                     int device) {
  std::array<char, 257> text{};
  api.Call(function, text.data(), static_cast<int>(text.size() - 1), device);
  return text.data();
}

std::string ReadArch(const GpuApi& api, int device) {
  if (!api.is_hip()) {
    return fmt::format("sm_{}{}", Attribute(api, device, gpu::kCudaCapabilityMajor),
                       Attribute(api, device, gpu::kCudaCapabilityMinor));
  }
  const bool newer = static_cast<bool>(api.hip_properties_6);
  const gpu::PropertiesLayout layout = newer ? gpu::kHipProperties6 : gpu::kHipProperties5;
  // With room for a version that has grown.
  std::vector<char> properties(4 * layout.bytes);
  api.Call(newer ? api.hip_properties_6 : api.hip_properties_5, properties.data(), device);
  return &properties[layout.arch_offset];
}

v1::DeviceProfile ReadProfile(const GpuApi& api, int device) {
  const gpu::Attributes& numbers = api.is_hip() ? gpu::kHipAttributes : gpu::kCudaAttributes;
  const auto read = [&](int attribute) { return Attribute(api, device, attribute); };
  v1::DeviceProfile profile;
  profile.set_backend(api.backend);
  profile.set_arch(ReadArch(api, device));
  profile.set_name(ReadText(api, api.device_name, device));
  // HIP takes the name from a list of products, which may lack this one.
  if (profile.name().empty()) profile.set_name(profile.arch());
  profile.set_compute_units(read(numbers.compute_units));
  profile.set_wave_size(read(numbers.wave_size));
  profile.set_max_threads_per_block(read(numbers.max_threads_per_block));
  *profile.mutable_max_block() = ReadExtent(api, device, numbers.max_block_x);
  *profile.mutable_max_grid() = ReadExtent(api, device, numbers.max_grid_x);
  profile.set_max_static_shared_bytes(read(numbers.max_static_shared_bytes));
  profile.set_max_shared_bytes(
      std::max(read(numbers.max_shared_bytes), profile.max_static_shared_bytes()));
  profile.set_max_registers_per_block(read(numbers.max_registers_per_block));
  profile.set_shared_bytes_per_unit(read(numbers.shared_bytes_per_unit));
  profile.set_max_threads_per_unit(read(numbers.max_threads_per_unit));
  profile.set_cache_bytes(read(numbers.l2_bytes));
  size_t memory = 0;
  api.Call(api.device_memory, &memory, device);
  profile.set_memory_bytes(NominalMemory(memory));
  CompleteFromChip(profile);
  return profile;
}

}  // namespace

int StartRuntime(const GpuApi& api) {
  const auto finds_none = [](int status) {
    return status == gpu::kNoDevice || status == gpu::kInvalidDevice || status == gpu::kStubLibrary;
  };
  const int started = api.init(0U);
  if (finds_none(started)) return 0;
  api.Check(api.init.symbol, started);
  int count = 0;
  const int counted = api.device_count(&count);
  if (finds_none(counted)) return 0;
  api.Check(api.device_count.symbol, counted);
  return count;
}

v1::DeviceInfo ReadGpuInfo(const GpuApi& api, int index) {
  int device = 0;
  api.Call(api.device_get, &device, index);
  v1::DeviceInfo info;
  info.set_id(DeviceId(api.backend, index));
  *info.mutable_profile() = ReadProfile(api, device);
  info.set_physical_id(boost::to_lower_copy(ReadText(api, api.device_pci_address, device)));
  const RuntimeVersion version = ReadVersion(api);
  info.set_toolchain(fmt::format("{} {}.{}.{}", api.is_hip() ? "HIP" : "CUDA driver", version.major,
                                 version.minor, version.patch));
  return info;
}

RuntimeVersion ReadVersion(const GpuApi& api) {
  int number = 0;
  api.Call(api.version, &number);
  if (api.is_hip()) return {number / 10'000'000, number / 100'000 % 100, number % 100'000};
  return {number / 1000, number / 10 % 100, number % 10};
}

std::vector<v1::DeviceInfo> ListGpuDevices(v1::Backend backend) {
  const GpuApi api(backend);
  const int count = StartRuntime(api);
  if (count == 0) return {};
  const std::string compiler = RtcApi(backend).Version();
  std::vector<v1::DeviceInfo> devices;
  for (int index = 0; index < count; ++index) {
    devices.push_back(ReadGpuInfo(api, index));
    *devices.back().mutable_toolchain() += ", " + compiler;
  }
  return devices;
}

}  // namespace tuner
