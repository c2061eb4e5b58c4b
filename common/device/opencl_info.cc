#include "common/device/opencl_api.h"
// After the above, which chooses the version.
#include <CL/cl_ext.h>

#include <optional>

#include "common/device/backends.h"

namespace tuner {
namespace {

// cl_device_topology_amd, of the extension cl_amd_device_attribute_query.
constexpr cl_device_info kAmdTopology = 0x4037;
struct AmdTopology {
  cl_uint type;
  cl_uchar unused[17];
  cl_uchar bus;
  cl_uchar device;
  cl_uchar function;
};

class DeviceQueries {
 public:
  DeviceQueries(const OpenClApi& api, cl_device_id device) : api_(api), device_(device) {}

  template <typename Value>
  Value Get(cl_device_info what) const {
    return QueryCl<Value>(api_.clGetDeviceInfo, device_, what);
  }

  // For an extension's query, which other vendors refuse.
  template <typename Value>
  std::optional<Value> Try(cl_device_info what) const {
    Value value{};
    if (api_.clGetDeviceInfo(device_, what, sizeof(value), &value, nullptr) != CL_SUCCESS) {
      return std::nullopt;
    }
    return value;
  }

 private:
  const OpenClApi& api_;
  cl_device_id device_;
};

v1::DeviceProfile ReadProfile(const DeviceQueries& device) {
  v1::DeviceProfile profile;
  profile.set_backend(v1::BACKEND_OPENCL);
  profile.set_arch(device.Get<std::string>(CL_DEVICE_NAME));
  profile.set_name(profile.arch());
  profile.set_is_cpu((device.Get<cl_device_type>(CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0);
  profile.set_compute_units(device.Get<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS));
  profile.set_wave_size(device.Try<cl_uint>(CL_DEVICE_WAVEFRONT_WIDTH_AMD)
                            .value_or(device.Try<cl_uint>(CL_DEVICE_WARP_SIZE_NV).value_or(1)));
  profile.set_max_threads_per_block(device.Get<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE));
  const auto block = device.Get<std::vector<size_t>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  profile.mutable_max_block()->set_x(block.at(0));
  profile.mutable_max_block()->set_y(block.at(1));
  profile.mutable_max_block()->set_z(block.at(2));
  profile.set_max_shared_bytes(device.Get<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE));
  profile.set_max_static_shared_bytes(profile.max_shared_bytes());
  profile.set_cache_bytes(device.Get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE));
  // A CPU's is the host's, which changes from one process to the next in a virtual machine.
  if (!profile.is_cpu()) {
    profile.set_memory_bytes(NominalMemory(device.Get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE)));
  }
  return profile;
}

std::string PhysicalId(const DeviceQueries& device, int index) {
  constexpr std::string_view kPci = "{:04x}:{:02x}:{:02x}.{:x}";
  if (const auto pci = device.Try<cl_device_pci_bus_info_khr>(CL_DEVICE_PCI_BUS_INFO_KHR)) {
    return fmt::format(kPci, pci->pci_domain, pci->pci_bus, pci->pci_device, pci->pci_function);
  }
  if (const auto pci = device.Try<AmdTopology>(kAmdTopology)) {
    return fmt::format(kPci, 0, pci->bus, pci->device, pci->function);
  }
  return fmt::format("opencl-{}", index);
}

}  // namespace

v1::DeviceInfo OpenClApi::Describe(cl_device_id device, int index) const {
  const DeviceQueries queries(*this, device);
  cl_platform_id platform = queries.Get<cl_platform_id>(CL_DEVICE_PLATFORM);
  v1::DeviceInfo info;
  info.set_id(DeviceId(v1::BACKEND_OPENCL, index));
  *info.mutable_profile() = ReadProfile(queries);
  info.set_toolchain(fmt::format(
      "{}, driver {}", QueryCl<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_VERSION),
      queries.Get<std::string>(CL_DRIVER_VERSION)));
  info.set_physical_id(PhysicalId(queries, index));
  return info;
}

std::vector<v1::DeviceInfo> ListOpenClDevices() {
  const OpenClApi api;
  std::vector<v1::DeviceInfo> devices;
  for (cl_device_id device : api.Devices()) {
    devices.push_back(api.Describe(device, static_cast<int>(devices.size())));
  }
  return devices;
}

}  // namespace tuner
