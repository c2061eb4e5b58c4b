#include "common/device/chips.h"

#include <algorithm>

namespace tuner {
namespace {

// From LLVM's AMDGPU documentation and ROCm's hardware specifications, and from the table of
// compute capabilities in CUDA's programming guide.
// clang-format off
constexpr Chip kChips[] = {
    // arch   wave waves registers  shared memory   blocks cache
    {"gfx803",  64, 10,  256,  4,   64,  64,  512,  0,     2},
    {"gfx900",  64, 10,  256,  4,   64,  64,  512,  0,     4},
    {"gfx906",  64, 10,  256,  4,   64,  64,  512,  0,     4},
    {"gfx908",  64, 10,  256,  4,   64,  64,  512,  0,     8},
    {"gfx90a",  64,  8,  512,  8,   64,  64,  512,  0,     8},
    {"gfx942",  64,  8,  512,  8,   64,  64,  512,  0,   256},
    {"gfx950",  64,  8,  512,  8,  160, 160, 1280,  0,   256},
    {"gfx1010", 32, 20, 1024,  8,   64, 128,  512,  0,     4},
    {"gfx1030", 32, 16, 1024, 16,   64, 128,  512,  0,   128},
    {"gfx1031", 32, 16, 1024, 16,   64, 128,  512,  0,    96},
    {"gfx1032", 32, 16, 1024, 16,   64, 128,  512,  0,    32},
    {"gfx1100", 32, 16, 1536, 24,   64, 128,  512,  0,    96},
    {"gfx1101", 32, 16, 1536, 24,   64, 128,  512,  0,    64},
    {"gfx1102", 32, 16, 1024, 16,   64, 128,  512,  0,    32},
    {"gfx1103", 32, 16, 1024, 16,   64, 128,  512,  0,     2},
    {"gfx1150", 32, 16, 1024, 16,   64, 128,  512,  0,     2},
    {"gfx1151", 32, 16, 1536, 24,   64, 128,  512,  0,    32},
    {"gfx1200", 32, 16, 1536, 24,   64, 128,  512,  0,    32},
    {"gfx1201", 32, 16, 1536, 24,   64, 128,  512,  0,    64},
    {"sm_70",   32, 16,  512,  8,   96,  96,  256, 32,     6},
    {"sm_75",   32,  8,  512,  8,   64,  64,  256, 16,     4},
    {"sm_80",   32, 16,  512,  8,  163, 164,  128, 32,    40},
    {"sm_86",   32, 12,  512,  8,   99, 100,  128, 16,     6},
    {"sm_89",   32, 12,  512,  8,   99, 100,  128, 24,    96},
    {"sm_90",   32, 16,  512,  8,  227, 228,  128, 32,    50},
    {"sm_100",  32, 16,  512,  8,  227, 228,  128, 32,   126},
    {"sm_120",  32, 12,  512,  8,   99, 100,  128, 24,    96},
};
// clang-format on

constexpr uint32_t kAmdScratchBytesPerWave = 8'387'584;
constexpr uint32_t kNvidiaScratchBytesPerThread = 512 << 10;
constexpr uint64_t kMaxGridHeight = 65'535;

}  // namespace

std::span<const Chip> Chips() { return kChips; }

const Chip* FindChip(std::string_view arch) {
  arch = arch.substr(0, arch.find(':'));
  if (arch.starts_with("sm_") && (arch.ends_with('a') || arch.ends_with('f'))) {
    arch.remove_suffix(1);
  }
  const Chip* chip = std::ranges::find(kChips, arch, &Chip::arch);
  return chip == std::end(kChips) ? nullptr : chip;
}

void CompleteFromChip(v1::DeviceProfile& profile) {
  if (profile.backend() == v1::BACKEND_CUDA) {
    profile.set_max_scratch_bytes_per_thread(kNvidiaScratchBytesPerThread);
    return;
  }
  // Some versions of HIP report more here than others accept.
  v1::Extent& grid = *profile.mutable_max_grid();
  grid.set_y(std::min(grid.y(), kMaxGridHeight));
  grid.set_z(std::min(grid.z(), kMaxGridHeight));

  // HIP's count of registers may be 0, or too low, so it would turn away kernels that can run.
  const Chip* chip = FindChip(profile.arch());
  profile.set_max_registers_per_block(
      chip == nullptr ? 0 : chip->registers * chip->wave_size * kSimdsPerUnit);
  if (chip == nullptr) return;
  profile.set_max_scratch_bytes_per_thread(kAmdScratchBytesPerWave / chip->wave_size);
  profile.set_shared_bytes_per_unit(chip->shared_kib_per_unit << 10);
  profile.set_cache_bytes(std::max(profile.cache_bytes(), uint64_t{chip->cache_mib} << 20));
}

}  // namespace tuner
