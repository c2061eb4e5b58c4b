#include "common/library/lt_api.h"

namespace tuner {
namespace {

// hipBLASLt tells its version to any handle that is not null. A real one would open a GPU.
void* StandInHandle() {
  static std::array<uint64_t, 1024> zeros;
  return zeros.data();
}

}  // namespace

LtApi::LtApi(v1::Backend backend)
    : VendorApi(backend == v1::BACKEND_HIP ? "hipblaslt" : "cublaslt",
                backend == v1::BACKEND_HIP ? Statuses{2, {3, 7, 8}} : Statuses{3, {7, 8, 15}}),
      is_hip(backend == v1::BACKEND_HIP),
      numbers(is_hip ? lt::kHipNumbers : lt::kCudaNumbers) {
#define TUNER_SHARED_ROW(member, suffix, type) \
  Bind(member, is_hip ? "hipblasLt" #suffix : "cublasLt" #suffix);
  TUNER_LT_FUNCTIONS(TUNER_SHARED_ROW)
  if (is_hip) {
    TUNER_HIPBLASLT_FUNCTIONS(TUNER_BIND_ROW)
    TUNER_HIPBLASLT_EXT_FUNCTIONS(TUNER_BIND_ROW)
  } else {
    TUNER_CUBLASLT_FUNCTIONS(TUNER_BIND_ROW)
  }
}

int LtApi::HipVersion() const {
  int version = 0;
  Prepare(hip_version, StandInHandle(), &version);
  return version;
}

std::string LtApi::Version() const {
  if (!is_hip) {
    const size_t version = cuda_version();
    return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
  }
  const int version = HipVersion();
  std::array<char, 256> revision{};
  Prepare(hip_revision, StandInHandle(), revision.data());
  return fmt::format("{}.{}.{}-{}", version / 100000, version / 100 % 1000, version % 100,
                     revision.data());
}

}  // namespace tuner
