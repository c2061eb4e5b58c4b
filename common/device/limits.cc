#include "common/device/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>

#include "common/device/chips.h"

namespace tuner {
namespace {

using Failure = std::optional<std::string>;

constexpr uint64_t kMaxUint32 = std::numeric_limits<uint32_t>::max();
constexpr uint64_t kScalarRegistersPerSimd = 800;
constexpr uint64_t kScalarRegisterGranule = 16;

std::array<uint64_t, 3> Sizes(const v1::Extent& extent) {
  return {extent.x(), extent.y(), extent.z()};
}

uint64_t SaturatingProduct(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? std::numeric_limits<uint64_t>::max() : product;
}

uint64_t Threads(const v1::Launch& launch) {
  const v1::Extent& block = launch.block();
  return SaturatingProduct(SaturatingProduct(block.x(), block.y()), block.z());
}

uint64_t SharedBytes(const v1::Launch& launch, const v1::CompiledKernel& kernel) {
  return uint64_t{kernel.shared_bytes()} + launch.shared_bytes();
}

uint64_t RoundUp(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

// An OpenCL device may be named after its chip, but its compiler does not report registers.
const Chip* ChipOf(const v1::DeviceProfile& device) {
  return device.backend() == v1::BACKEND_OPENCL ? nullptr : FindChip(device.arch());
}

// RDNA also runs waves of twice its own size.
uint64_t WaveSize(const Chip& chip, const v1::CompiledKernel& kernel) {
  return kernel.wave_size() != 0 ? kernel.wave_size() : chip.wave_size;
}

uint64_t RegistersPerWave(const Chip& chip, const v1::CompiledKernel& kernel) {
  return RoundUp(kernel.registers() * WaveSize(chip, kernel),
                 chip.register_granule * chip.wave_size);
}

uint64_t WavesPerBlock(const Chip& chip, const v1::Launch& launch,
                       const v1::CompiledKernel& kernel) {
  return RoundUp(Threads(launch), WaveSize(chip, kernel)) / WaveSize(chip, kernel);
}

// A block's waves are dealt out over the SIMDs, and the fullest one decides.
uint64_t RegistersPerBlock(const v1::DeviceProfile& device, const v1::Launch& launch,
                           const v1::CompiledKernel& kernel) {
  const Chip* chip = ChipOf(device);
  if (chip == nullptr) return SaturatingProduct(kernel.registers(), Threads(launch));
  return SaturatingProduct(RegistersPerWave(*chip, kernel),
                           RoundUp(WavesPerBlock(*chip, launch, kernel), kSimdsPerUnit));
}

Failure ShapeError(const v1::DeviceProfile& device, const v1::Launch& launch) {
  for (int i = 0; i < 3; ++i) {
    const char axis = "xyz"[i];
    const uint64_t block = Sizes(launch.block())[i];
    const uint64_t grid = Sizes(launch.grid())[i];
    const uint64_t max_block = Sizes(device.max_block())[i];
    const uint64_t max_grid = Sizes(device.max_grid())[i];
    if (block == 0) return fmt::format("the block has 0 threads in {}", axis);
    if (grid == 0) return fmt::format("the grid has 0 blocks in {}", axis);
    if (max_block != 0 && block > max_block) {
      return fmt::format("{} threads in a block's {} exceed the device's limit of {}", block, axis,
                         max_block);
    }
    if (max_grid != 0 && grid > max_grid) {
      return fmt::format("{} blocks in the grid's {} exceed the device's limit of {}", grid, axis,
                         max_grid);
    }
    const uint64_t threads = SaturatingProduct(grid, block);
    if (device.backend() == v1::BACKEND_HIP && threads > kMaxUint32) {
      return fmt::format("{} threads in the grid's {} exceed HIP's limit of {}", threads, axis,
                         kMaxUint32);
    }
  }
  return std::nullopt;
}

}  // namespace

Failure FitError(const v1::DeviceProfile& device, const v1::Launch& launch,
                 const v1::CompiledKernel& kernel) {
  if (Failure error = ShapeError(device, launch)) return error;
  const struct {
    uint64_t used;
    const char* what;
    const char* whose;
    uint64_t limit;
  } demands[] = {
      {Threads(launch), "threads in a block", "device", device.max_threads_per_block()},
      {kernel.shared_bytes(), "bytes of static shared memory", "device",
       device.max_static_shared_bytes()},
      {SharedBytes(launch, kernel), "bytes of shared memory", "device", device.max_shared_bytes()},
      {RegistersPerBlock(device, launch, kernel), "registers in a block", "device",
       device.max_registers_per_block()},
      {Threads(launch), "threads in a block", "kernel", kernel.max_threads()},
      {kernel.scratch_bytes(), "bytes of scratch memory in a thread", "device",
       device.max_scratch_bytes_per_thread()},
  };
  for (const auto& [used, what, whose, limit] : demands) {
    if (limit != 0 && used > limit) {
      return fmt::format("{} {} exceed the {}'s limit of {}", used, what, whose, limit);
    }
  }
  return std::nullopt;
}

Failure SignatureError(const v1::Launch& launch, const v1::CompiledKernel& kernel) {
  if (!kernel.has_signature()) return std::nullopt;
  const auto& expected = kernel.signature().argument_bytes();
  if (expected.size() != launch.arguments_size()) {
    return fmt::format("kernel {} takes {} arguments, and the launch gives {}", kernel.name(),
                       expected.size(), launch.arguments_size());
  }
  for (int i = 0; i < expected.size(); ++i) {
    const v1::Argument& argument = launch.arguments(i);
    const std::string& value =
        argument.has_structure() ? argument.structure().value() : argument.value();
    const size_t given = argument.has_buffer() ? sizeof(uint64_t) : value.size();
    if (given == expected[i]) continue;
    return fmt::format("argument {} of kernel {} takes {} bytes, and the launch gives {}", i + 1,
                       kernel.name(), expected[i],
                       argument.has_buffer() ? "the address of " + argument.buffer()
                                             : fmt::format("a value of {}", given));
  }
  return std::nullopt;
}

double Occupancy(const v1::DeviceProfile& device, const v1::Launch& launch,
                 const v1::CompiledKernel& kernel) {
  const Chip* chip = ChipOf(device);
  if (chip == nullptr || kernel.registers() == 0 || FitError(device, launch, kernel)) return 0;

  uint64_t waves_per_simd = std::min<uint64_t>(
      chip->waves_per_simd, chip->registers * chip->wave_size / RegistersPerWave(*chip, kernel));
  // From RDNA on, every wave has its own scalar registers.
  if (chip->wave_size == 64 && kernel.scalar_registers() != 0) {
    waves_per_simd =
        std::min(waves_per_simd, kScalarRegistersPerSimd /
                                     RoundUp(kernel.scalar_registers(), kScalarRegisterGranule));
  }
  const uint64_t waves_per_block = WavesPerBlock(*chip, launch, kernel);
  uint64_t blocks = kSimdsPerUnit * waves_per_simd / waves_per_block;
  if (chip->blocks_per_unit != 0) blocks = std::min<uint64_t>(blocks, chip->blocks_per_unit);

  // What NVIDIA's blocks cannot have of a unit's shared memory, each one holds for the driver.
  const uint64_t reserved =
      chip->is_amd() ? 0 : (chip->shared_kib_per_unit - chip->shared_kib_per_block) << 10;
  const uint64_t shared = RoundUp(SharedBytes(launch, kernel) + reserved, chip->shared_granule);
  if (shared != 0) blocks = std::min(blocks, (chip->shared_kib_per_unit << 10) / shared);
  return static_cast<double>(blocks * waves_per_block) / (kSimdsPerUnit * chip->waves_per_simd);
}

}  // namespace tuner
