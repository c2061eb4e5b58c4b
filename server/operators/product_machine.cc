#include "server/operators/product_machine.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace tuner {
namespace {

double KnownOr(uint64_t limit, double otherwise) {
  return limit != 0 ? static_cast<double>(limit) : otherwise;
}

void DescribeNvidia(Machine& machine, std::string_view arch, v1::DataType type) {
  int capability = 0;
  if (arch.starts_with("sm_"))
    std::from_chars(arch.data() + 3, arch.data() + arch.size(), capability);
  machine.max_registers = 260;
  machine.async_copy = capability >= 80;
  machine.clusters = machine.overlaps = capability >= 90;
  if (capability == 90 || capability == 100) machine.memory_bytes = 19;
  // Its instructions for fp32 round the inputs to TF32.
  if (capability < 80 || type == v1::DATA_TYPE_F32) return;
  machine.instruction = MatrixInstruction::kMma;
  machine.matrix_rate = 300;
  machine.wave_m = 8;
  machine.warpgroups = capability == 90;
}

// The rates are those of AMD's data sheets.
void DescribeAmd(Machine& machine, std::string_view arch, v1::DataType type) {
  const bool is_narrow = type != v1::DATA_TYPE_F32;
  const bool is_cdna3 = arch.starts_with("gfx94") || arch.starts_with("gfx95");
  if (is_cdna3 || arch.starts_with("gfx90a") ||
      (arch.starts_with("gfx908") && type != v1::DATA_TYPE_BF16)) {
    machine.instruction = MatrixInstruction::kMfma;
    machine.matrix_rate = !is_narrow ? 32 : is_cdna3 ? 256 : 128;
  } else if (is_narrow && machine.wave_size == 32) {
    // gfx117x has only the newer form.
    if (arch.starts_with("gfx120") || arch.starts_with("gfx117")) {
      machine.instruction = MatrixInstruction::kWmmaGfx12;
      machine.matrix_rate = 256;
    } else if (arch.starts_with("gfx11")) {
      machine.instruction = MatrixInstruction::kWmmaGfx11;
      machine.matrix_rate = 128;
    }
  }
}

}  // namespace

Machine::Machine(const v1::DeviceProfile& device, v1::DataType type)
    : backend(device.backend()),
      units(KnownOr(device.compute_units(), 16)),
      wave_size(KnownOr(device.wave_size(), 32)),
      threads_per_unit(KnownOr(device.max_threads_per_unit(), 2048)),
      shared_bytes_per_unit(KnownOr(device.shared_bytes_per_unit(), 64 << 10)),
      registers_per_unit(KnownOr(device.max_registers_per_block(), 64 << 10)),
      cache_bytes(KnownOr(device.cache_bytes(), 4 << 20)),
      max_threads(std::min({256.0, KnownOr(device.max_threads_per_block(), 256),
                            KnownOr(device.max_block().x(), 256)})),
      max_shared_bytes(KnownOr(device.max_shared_bytes(), 32 << 10)),
      max_tiles(KnownOr(device.max_grid().x(), HUGE_VAL)) {
  if (backend == v1::BACKEND_CUDA) {
    DescribeNvidia(*this, device.arch(), type);
    return;
  }
  max_shared_bytes =
      std::min(max_shared_bytes, KnownOr(device.max_static_shared_bytes(), HUGE_VAL));
  if (backend == v1::BACKEND_HIP) DescribeAmd(*this, device.arch(), type);
}

}  // namespace tuner
