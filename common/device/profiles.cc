#include "common/device/profiles.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

#include "common/base/error.h"
#include "common/data/elements.h"
#include "common/device/chips.h"

namespace tuner {
namespace {

constexpr std::string_view kWave32 = "-wave32";
constexpr std::string_view kWave64 = "-wave64";
constexpr std::string_view kOpenCl = "-opencl";
constexpr std::string_view kMali = "mali-g52";

struct Product {
  std::string_view key;
  std::string_view name;
  std::string_view arch;
  // As the runtime sees one device: work-group processors on RDNA, and one die of an MI250.
  uint32_t compute_units;
  // 0 where it is the host's.
  uint64_t memory_gib;
};

// A chip's first product stands for it.
constexpr Product kProducts[] = {
    {"rx580", "AMD Radeon RX 580", "gfx803", 36, 8},
    {"mi25", "AMD Instinct MI25", "gfx900", 64, 16},
    {"mi50", "AMD Instinct MI50", "gfx906", 60, 16},
    {"mi60", "AMD Instinct MI60", "gfx906", 64, 32},
    {"radeonvii", "AMD Radeon VII", "gfx906", 60, 16},
    {"mi100", "AMD Instinct MI100", "gfx908", 120, 32},
    {"mi210", "AMD Instinct MI210", "gfx90a", 104, 64},
    {"mi250", "AMD Instinct MI250", "gfx90a", 104, 64},
    {"mi250x", "AMD Instinct MI250X", "gfx90a", 110, 64},
    {"mi300x", "AMD Instinct MI300X", "gfx942", 304, 192},
    {"mi300a", "AMD Instinct MI300A", "gfx942", 228, 128},
    {"mi308x", "AMD Instinct MI308X", "gfx942", 80, 192},
    {"mi325x", "AMD Instinct MI325X", "gfx942", 304, 256},
    {"mi355x", "AMD Instinct MI355X", "gfx950", 256, 288},
    {"mi350x", "AMD Instinct MI350X", "gfx950", 256, 288},
    {"rx5700xt", "AMD Radeon RX 5700 XT", "gfx1010", 20, 8},
    {"rx6900xt", "AMD Radeon RX 6900 XT", "gfx1030", 40, 16},
    {"rx6800xt", "AMD Radeon RX 6800 XT", "gfx1030", 36, 16},
    {"rx6700xt", "AMD Radeon RX 6700 XT", "gfx1031", 20, 12},
    {"rx6600xt", "AMD Radeon RX 6600 XT", "gfx1032", 16, 8},
    {"rx7900xtx", "AMD Radeon RX 7900 XTX", "gfx1100", 48, 24},
    {"w7900", "AMD Radeon PRO W7900", "gfx1100", 48, 48},
    {"rx7800xt", "AMD Radeon RX 7800 XT", "gfx1101", 30, 16},
    {"rx7600", "AMD Radeon RX 7600", "gfx1102", 16, 8},
    {"780m", "AMD Radeon 780M", "gfx1103", 6, 0},
    {"890m", "AMD Radeon 890M", "gfx1150", 8, 0},
    {"8060s", "AMD Radeon 8060S", "gfx1151", 20, 0},
    {"rx9060xt", "AMD Radeon RX 9060 XT", "gfx1200", 16, 16},
    {"rx9070xt", "AMD Radeon RX 9070 XT", "gfx1201", 32, 16},
    {"v100", "NVIDIA V100", "sm_70", 80, 16},
    {"t4", "NVIDIA T4", "sm_75", 40, 16},
    {"a100", "NVIDIA A100", "sm_80", 108, 80},
    {"rtx3090", "NVIDIA GeForce RTX 3090", "sm_86", 82, 24},
    {"l40s", "NVIDIA L40S", "sm_89", 142, 48},
    {"h100", "NVIDIA H100", "sm_90", 132, 80},
    {"h200", "NVIDIA H200", "sm_90", 132, 140},
    {"b200", "NVIDIA B200", "sm_100", 148, 180},
    {"rtx5090", "NVIDIA GeForce RTX 5090", "sm_120", 170, 32},
};

v1::DeviceProfile MakeProfile(const Product& product, std::string_view arch) {
  const Chip& chip = *FindChip(product.arch);
  v1::DeviceProfile profile;
  profile.set_backend(chip.is_amd() ? v1::BACKEND_HIP : v1::BACKEND_CUDA);
  profile.set_name(std::string(product.name));
  profile.set_arch(std::string(arch));
  profile.set_compute_units(product.compute_units);
  profile.set_wave_size(chip.wave_size);
  profile.set_max_threads_per_block(1024);
  *profile.mutable_max_block() = MakeExtent(1024, 1024, chip.is_amd() ? 1024 : 64);
  *profile.mutable_max_grid() = MakeExtent(2'147'483'647, 65'535, 65'535);
  profile.set_max_shared_bytes(chip.shared_kib_per_block << 10);
  profile.set_max_static_shared_bytes(chip.is_amd() ? profile.max_shared_bytes() : 48 << 10);
  profile.set_max_registers_per_block(chip.registers * chip.wave_size * kSimdsPerUnit);
  profile.set_shared_bytes_per_unit(chip.shared_kib_per_unit << 10);
  profile.set_max_threads_per_unit(chip.waves_per_simd * chip.wave_size * kSimdsPerUnit);
  profile.set_memory_bytes(product.memory_gib << 30);
  profile.set_cache_bytes(uint64_t{chip.cache_mib} << 20);
  CompleteFromChip(profile);
  return profile;
}

// Whether nothing but the features that AMD's compiler knows follows the chip's name.
bool HasValidFeatures(const Chip& chip, std::string_view target) {
  std::string_view features = target.substr(std::min(target.find(':'), target.size()));
  for (const std::string_view known : {":sramecc+", ":sramecc-", ":xnack+", ":xnack-"}) {
    if (chip.is_amd() && features.starts_with(known)) features.remove_prefix(known.size());
  }
  return features.empty();
}

// OpenCL states no more than this.
v1::DeviceProfile OpenClProfile(const v1::DeviceProfile& base, uint32_t threads) {
  v1::DeviceProfile profile;
  profile.set_backend(v1::BACKEND_OPENCL);
  profile.set_arch(base.arch());
  profile.set_name(base.arch());
  profile.set_compute_units(base.compute_units());
  profile.set_wave_size(base.wave_size());
  profile.set_max_threads_per_block(threads);
  *profile.mutable_max_block() = MakeExtent(threads, threads, threads);
  profile.set_max_shared_bytes(base.max_shared_bytes());
  profile.set_max_static_shared_bytes(base.max_shared_bytes());
  profile.set_memory_bytes(base.memory_bytes());
  profile.set_cache_bytes(base.cache_bytes());
  return profile;
}

// As in a small board's chip. Its driver names no wave.
v1::DeviceProfile MaliProfile() {
  v1::DeviceProfile mali;
  mali.set_arch("Mali-G52");
  mali.set_compute_units(2);
  mali.set_wave_size(1);
  mali.set_max_shared_bytes(32 << 10);
  mali.set_cache_bytes(128 << 10);
  return OpenClProfile(mali, 384);
}

// `key` is the start of `target`, in lower case.
v1::DeviceProfile FindProfile(const std::string& key, std::string_view target) {
  const Chip* chip = FindChip(key);
  if (chip != nullptr && !HasValidFeatures(*chip, key)) chip = nullptr;
  for (const Product& product : kProducts) {
    if (product.key == key) return MakeProfile(product, product.arch);
    if (chip != nullptr && product.arch == chip->arch) return MakeProfile(product, key);
  }
  std::string chips;
  std::string products;
  for (const Chip& known : Chips()) chips += fmt::format(" {}", known.arch);
  for (const Product& known : kProducts) products += fmt::format(" {}", known.key);
  throw InputError(
      "unknown target '{}'\n  chips:{}\n  products:{} {}\n  AMD's may end in {}, {} or {}", target,
      chips, products, kMali, kWave32, kWave64, kOpenCl);
}

}  // namespace

v1::DeviceProfile BuiltInProfile(std::string_view target) {
  const std::string key = boost::to_lower_copy(std::string(target));
  if (key == kMali) return MaliProfile();
  for (const std::string_view ending : {kWave32, kWave64, kOpenCl}) {
    if (!key.ends_with(ending)) continue;
    v1::DeviceProfile profile = FindProfile(key.substr(0, key.size() - ending.size()), target);
    if (profile.backend() != v1::BACKEND_HIP) break;
    if (ending == kOpenCl) return OpenClProfile(profile, 256);
    const uint32_t wave = ending == kWave32 ? 32 : 64;
    if (wave < profile.wave_size()) throw InputError("{} has only waves of 64", profile.arch());
    profile.set_max_scratch_bytes_per_thread(profile.max_scratch_bytes_per_thread() *
                                             profile.wave_size() / wave);
    profile.set_wave_size(wave);
    return profile;
  }
  return FindProfile(key, target);
}

}  // namespace tuner
