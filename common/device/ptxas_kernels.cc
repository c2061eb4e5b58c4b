#include <charconv>
#include <sstream>

#include "common/device/kernel_resources.h"

namespace tuner {
namespace {

constexpr std::string_view kEntry = "Compiling entry function '";
constexpr std::string_view kProperties = "Function properties for ";
constexpr uint32_t kWarpSize = 32;

// The number before `unit`, as in "Used 40 registers, 4096 bytes smem". 0 if it is absent.
uint32_t Figure(std::string_view line, std::string_view unit) {
  const size_t end = line.find(unit);
  if (end == std::string_view::npos || end == 0) return 0;
  const size_t start = line.rfind(' ', end - 1) + 1;
  uint32_t value = 0;
  std::from_chars(line.data() + start, line.data() + end, value);
  return value;
}

}  // namespace

std::vector<v1::CompiledKernel> ReadPtxasKernels(std::string_view log) {
  std::vector<v1::CompiledKernel> kernels;
  // Functions that were not inlined have properties too.
  std::string subject;
  std::istringstream lines{std::string(log)};
  for (std::string line; std::getline(lines, line);) {
    if (const size_t entry = line.find(kEntry); entry != std::string::npos) {
      const size_t start = entry + kEntry.size();
      kernels.emplace_back().set_symbol(line.substr(start, line.find('\'', start) - start));
      kernels.back().set_wave_size(kWarpSize);
    } else if (const size_t of = line.find(kProperties); of != std::string::npos) {
      subject = line.substr(of + kProperties.size());
    } else if (!kernels.empty() && subject == kernels.back().symbol()) {
      v1::CompiledKernel& kernel = kernels.back();
      kernel.set_registers(kernel.registers() + Figure(line, " registers"));
      kernel.set_shared_bytes(kernel.shared_bytes() + Figure(line, " bytes smem"));
      kernel.set_spills(kernel.spills() + Figure(line, " bytes spill stores") / sizeof(uint32_t));
      kernel.set_scratch_bytes(std::max({kernel.scratch_bytes(), Figure(line, " bytes stack frame"),
                                         Figure(line, " bytes cumulative stack size")}));
    }
  }
  return kernels;
}

}  // namespace tuner
