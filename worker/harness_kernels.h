#pragma once

#include <array>
#include <cstddef>

namespace tuner {

// The kernels of kernels/harness.kernel, which the daemon compiles and a runner loads.
enum class HarnessKernel {
  kFill,
  kSpikes,
  kPoison,
  kSetGuards,
  kInspect,
  kGatherSizes,
  kCompare,
  kSurvey,
  kReplicate,
  kSpin
};

inline constexpr std::array kHarnessKernelNames = {
    "fill_buffer",  "fill_spikes",     "poison_buffer",    "set_guards", "inspect_buffer",
    "gather_sizes", "compare_buffers", "survey_reference", "replicate",  "spin"};

// On each side of every buffer.
inline constexpr size_t kGuardBytes = size_t{32} << 10;

// Every OpenCL device that is worth tuning for allows this many.
inline constexpr size_t kHarnessThreads = 128;

}  // namespace tuner
