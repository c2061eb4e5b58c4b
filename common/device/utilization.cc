#include "common/device/utilization.h"

#include <chrono>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "common/base/error.h"
#include "common/device/library.h"

namespace tuner {
namespace {

double FromAmdgpu(const fs::path& file) {
  // Each reading covers only an instant, and a program's kernels may come in bursts.
  constexpr int kReadings = 10;
  double total = 0;
  for (int reading = 0; reading < kReadings; ++reading) {
    int percent = 0;
    std::ifstream(file) >> percent;
    total += percent;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return total / kReadings / 100;
}

double FromNvml(const std::string& pci_address) {
  struct Rates {
    unsigned gpu;
    unsigned memory;
  };
  int (*init)() = nullptr;
  int (*find)(const char*, void**) = nullptr;
  int (*read)(void*, Rates*) = nullptr;
  try {
    const Library library(InCuda("NVML", "TUNER_NVML_LIBRARY", {"libnvidia-ml.so.1"}));
    library.Bind(init, "nvmlInit_v2");
    library.Bind(find, "nvmlDeviceGetHandleByPciBusId_v2");
    library.Bind(read, "nvmlDeviceGetUtilizationRates");
  } catch (const Error&) {
    return 0;
  }
  void* handle = nullptr;
  Rates rates{};
  if (init() != 0 || find(pci_address.c_str(), &handle) != 0 || read(handle, &rates) != 0) return 0;
  return rates.gpu / 100.0;
}

}  // namespace

double ReadUtilization(const v1::DeviceInfo& device) {
  const char* moved = std::getenv("TUNER_PCI_DEVICES");
  const fs::path file = fs::path(moved != nullptr ? moved : "/sys/bus/pci/devices") /
                        device.physical_id() / "gpu_busy_percent";
  if (fs::exists(file)) return FromAmdgpu(file);
  return device.profile().backend() == v1::BACKEND_HIP ? 0 : FromNvml(device.physical_id());
}

}  // namespace tuner
