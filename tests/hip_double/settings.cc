#include "tests/hip_double/settings.h"

#include <cstdlib>
#include <fstream>

#include "common/base/error.h"
#include "common/base/files.h"

namespace hip_double {

std::string Setting(std::string_view name, std::string_view fallback) {
  const char* value = std::getenv(fmt::format("HIP_DOUBLE_{}", name).c_str());
  return std::string(value == nullptr ? fallback : value);
}

long long Setting(std::string_view name, long long fallback) {
  const std::string value = Setting(name, "");
  return value.empty() ? fallback : std::stoll(value);
}

int RocmVersion() { return Setting("ROCM", 6); }

std::string Arch() { return Setting("ARCH", "gfx90a:sramecc+:xnack-"); }

std::string_view Chip(std::string_view arch) { return arch.substr(0, arch.find(':')); }

int WaveSize(std::string_view arch) { return arch.starts_with("gfx1") ? 32 : 64; }

std::optional<long long> Mark(std::string_view mark, int gpu, long long if_empty) {
  const std::string directory = Setting("STATE", "");
  if (directory.empty()) return std::nullopt;
  std::ifstream file(fmt::format("{}/{}-{}", directory, mark, gpu));
  if (!file) return std::nullopt;
  long long number = 0;
  return file >> number ? number : if_empty;
}

void SetMark(std::string_view mark, int gpu) {
  const std::string directory = Setting("STATE", "");
  if (!directory.empty()) tuner::WriteFile(fmt::format("{}/{}-{}", directory, mark, gpu), "");
}

}  // namespace hip_double
