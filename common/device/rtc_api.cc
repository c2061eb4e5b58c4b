#include "common/device/rtc_api.h"

#include <dlfcn.h>

#include "common/base/error.h"
#include "common/device/library.h"

namespace tuner {
namespace {

LibrarySearch Search(v1::Backend backend) {
  if (backend == v1::BACKEND_HIP) {
    // Early ROCm 5 has hipRTC inside the runtime.
    return InRocm("hipRTC", "TUNER_HIPRTC_LIBRARY",
                  {"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5", "libamdhip64.so.5"});
  }
  return InCuda("NVRTC", "TUNER_NVRTC_LIBRARY", {"libnvrtc.so.13", "libnvrtc.so.12"});
}

}  // namespace

void* LoadedComgr() {
  for (const char* name : {"libamd_comgr.so.3", "libamd_comgr.so.2"}) {
    if (void* comgr = dlopen(name, RTLD_LAZY | RTLD_NOLOAD)) return comgr;
  }
  return nullptr;
}

RtcApi::RtcApi(v1::Backend backend) : backend(backend) {
  const Library library(Search(backend));
#define TUNER_ROW(member, hip, cuda, type) library.Bind(member, is_hip() ? #hip : #cuda);
  TUNER_RTC_FUNCTIONS(TUNER_ROW)
  file = library.File();
  version(&major, &minor);
  if (!is_hip()) {
    library.Bind(ptx_size, "nvrtcGetPTXSize");
    library.Bind(ptx, "nvrtcGetPTX");
    // NVRTC opens this by its bare name, which fails if the system's loader does not know the
    // toolkit, unless it is already open. If it is not here, NVRTC will say so.
    const fs::path builtins =
        file.parent_path() / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
    dlopen(builtins.c_str(), RTLD_LAZY | RTLD_LOCAL);
  }
}

std::string RtcApi::Version() const {
  // hipRTC calls every version of itself 9.0, but its file is named for the release.
  const std::string name = file.filename();
  const size_t suffix = name.find(".so.");
  if (is_hip() && suffix != std::string::npos) return "hipRTC " + name.substr(suffix + 4);
  return fmt::format("{} {}.{}", is_hip() ? "hipRTC" : "NVRTC", major, minor);
}

std::vector<fs::path> RtcApi::IncludeDirectories() const {
  const fs::path toolkit = file.parent_path().parent_path();
  // The vendors' own layout, that of NVIDIA's Python packages, and Debian's.
  for (const fs::path& directory :
       {toolkit / "include", toolkit.parent_path() / "cuda_runtime/include",
        toolkit.parent_path() / "include"}) {
    std::error_code absent;
    if (!fs::exists(directory / (is_hip() ? "hip/hip_fp16.h" : "cuda_fp16.h"), absent)) continue;
    if (is_hip()) return {directory};
    // CUDA 13 moved <cuda/std/...> there.
    return {directory, directory / "cccl"};
  }
  return {};
}

std::set<std::string> RtcApi::KnownChips() const {
  void* comgr = is_hip() ? LoadedComgr() : nullptr;
  if (comgr == nullptr) return {};
  const auto isa_name =
      reinterpret_cast<int (*)(size_t, const char**)>(dlsym(comgr, "amd_comgr_get_isa_name"));
  std::set<std::string> chips;
  const char* isa = nullptr;
  for (size_t i = 0; isa_name != nullptr && isa_name(i, &isa) == 0; ++i) {
    // Such as "amdgcn-amd-amdhsa--gfx906:xnack+".
    std::string_view chip = isa;
    chip.remove_prefix(chip.find("--") + 2);
    chips.emplace(chip.substr(0, chip.find(':')));
  }
  return chips;
}

}  // namespace tuner
