#include "common/device/stand_ins.h"

#include <algorithm>

namespace tuner {
namespace {

// hipRTC rejects an empty header.
constexpr const char* kBuiltIn = "\n";
constexpr const char* kStandard = "#include <tuner/standard.h>\n";
constexpr const char* kBfloat16 = "#include <tuner/bfloat16.h>\n";

constexpr StandIn kForBoth[] = {
    {
        "tuner/standard.h",
#include "common/device/kernels/standard.h.inc"
    },
    {
        "tuner/bfloat16.h",
#include "common/device/kernels/bfloat16.h.inc"
    },
    {"hip/hip_runtime.h", kStandard},
    {"hip/hip_runtime_api.h", kBuiltIn},
    {"hip/hip_bf16.h", kBfloat16},
    {"hip/hip_bfloat16.h", kBfloat16},
    {"cuda.h", kStandard},
    {"cuda_runtime.h", kStandard},
    {"cuda_runtime_api.h", kBuiltIn},
    {"device_launch_parameters.h", kBuiltIn},
    {"assert.h", kStandard},
    {"cassert", kStandard},
    {"float.h", kStandard},
    {"cfloat", kStandard},
    {"limits.h", kStandard},
    {"climits", kStandard},
    {"math.h", kStandard},
    {"cmath", kStandard},
    {"stddef.h", kStandard},
    {"cstddef", kStandard},
    {"stdint.h", kStandard},
    {"cstdint", kStandard},
    {"stdio.h", kStandard},
    {"cstdio", kStandard},
    {"stdlib.h", kStandard},
    {"cstdlib", kStandard},
};

constexpr StandIn kForHipRtc[] = {
    {"hip/hip_fp16.h", kBuiltIn},
    {"cuda_fp16.h", kBuiltIn},
    {"cuda_bf16.h", kBfloat16},
};

constexpr StandIn kForNvrtc[] = {
    {"hip/hip_fp16.h", "#include <cuda_fp16.h>\n"},
};

}  // namespace

std::vector<StandIn> StandIns(const v1::SourceTree& source, v1::Backend backend) {
  std::vector<StandIn> headers(std::begin(kForBoth), std::end(kForBoth));
  if (backend == v1::BACKEND_HIP) {
    headers.insert(headers.end(), std::begin(kForHipRtc), std::end(kForHipRtc));
  } else {
    headers.insert(headers.end(), std::begin(kForNvrtc), std::end(kForNvrtc));
  }
  std::erase_if(headers, [&](const StandIn& header) {
    return std::ranges::any_of(source.files(), [&](const v1::SourceTree::File& file) {
      return ("/" + file.path()).ends_with(std::string("/") + header.name);
    });
  });
  return headers;
}

}  // namespace tuner
