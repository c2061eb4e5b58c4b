#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "common/base/files.h"
#include "tuner/v1/device.pb.h"

// ROW(member, hipRTC's symbol, NVRTC's symbol, type). Tests hold it against the vendors' headers.
// clang-format off
#define TUNER_RTC_FUNCTIONS(ROW)                                                                   \
  ROW(version, hiprtcVersion, nvrtcVersion, int(int*, int*))                                       \
  ROW(error_name, hiprtcGetErrorString, nvrtcGetErrorString, const char*(int))                     \
  ROW(create, hiprtcCreateProgram, nvrtcCreateProgram,                                             \
      int(void**, const char*, const char*, int, const char**, const char**))                      \
  ROW(destroy, hiprtcDestroyProgram, nvrtcDestroyProgram, int(void**))                             \
  ROW(add_name, hiprtcAddNameExpression, nvrtcAddNameExpression, int(void*, const char*))          \
  ROW(compile, hiprtcCompileProgram, nvrtcCompileProgram, int(void*, int, const char**))           \
  ROW(lowered_name, hiprtcGetLoweredName, nvrtcGetLoweredName,                                     \
      int(void*, const char*, const char**))                                                       \
  ROW(log_size, hiprtcGetProgramLogSize, nvrtcGetProgramLogSize, int(void*, size_t*))              \
  ROW(log, hiprtcGetProgramLog, nvrtcGetProgramLog, int(void*, char*))                             \
  ROW(code_size, hiprtcGetCodeSize, nvrtcGetCUBINSize, int(void*, size_t*))                        \
  ROW(code, hiprtcGetCode, nvrtcGetCUBIN, int(void*, char*))
// clang-format on

namespace tuner {

// The code object manager that hipRTC has loaded, or null. A second would bring a second LLVM.
void* LoadedComgr();

// hipRTC or NVRTC.
struct RtcApi {
  // Throws an Error that names each library tried, and the remedy.
  explicit RtcApi(v1::Backend backend);

  bool is_hip() const { return backend == v1::BACKEND_HIP; }
  // "NVRTC 13.0". It does not depend on where the library is installed.
  std::string Version() const;
  // Those of the toolkit that the library belongs to, if its headers are installed.
  std::vector<fs::path> IncludeDirectories() const;
  // The AMD chips that hipRTC can compile for, once it has made a program. Empty where unknown.
  std::set<std::string> KnownChips() const;

  v1::Backend backend;
  fs::path file;
  int major = 0;
  int minor = 0;

#define TUNER_ROW(member, hip, cuda, type) std::add_pointer_t<type> member = nullptr;
  TUNER_RTC_FUNCTIONS(TUNER_ROW)
#undef TUNER_ROW
  // NVRTC's alone.
  int (*ptx_size)(void*, size_t*) = nullptr;
  int (*ptx)(void*, char*) = nullptr;
};

}  // namespace tuner
