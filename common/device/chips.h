#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "tuner/v1/device.pb.h"

namespace tuner {

// Every chip here has four: SIMDs in AMD's compute unit, partitions in NVIDIA's multiprocessor.
inline constexpr uint32_t kSimdsPerUnit = 4;

// What an architecture fixes, whatever the product.
struct Chip {
  bool is_amd() const { return arch.starts_with("gfx"); }

  std::string_view arch;
  uint32_t wave_size;
  uint32_t waves_per_simd;
  // In a SIMD, for each lane, and the step in which a wave gets them.
  uint32_t registers;
  uint32_t register_granule;
  uint32_t shared_kib_per_block;
  uint32_t shared_kib_per_unit;
  uint32_t shared_granule;
  // 0 where only the waves limit it.
  uint32_t blocks_per_unit;
  // The last level, on the chip's largest product.
  uint32_t cache_mib;
};

std::span<const Chip> Chips();

// Takes a compiler's target, such as "gfx90a:xnack-" or "sm_90a". Null if the chip is unknown.
const Chip* FindChip(std::string_view arch);

// Adds what a HIP or CUDA runtime does not report, and corrects what HIP's misreports.
void CompleteFromChip(v1::DeviceProfile& profile);

}  // namespace tuner
