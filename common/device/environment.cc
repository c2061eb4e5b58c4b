#include "common/device/environment.h"

namespace tuner {

std::map<std::string, std::string> RuntimeEnvironment(const fs::path& scratch) {
  const fs::path directory = fs::absolute(scratch);
  return {
      {"TMPDIR", directory},

      // With core dumps off, ROCm 7 would otherwise hide the fault's line and take seconds to fail.
      {"HIP_SKIP_ABORT_ON_GPU_ERROR", "0"},
      {"HSA_ENABLE_VM_FAULT_MESSAGE", "1"},
      {"AMD_LOG_LEVEL", "1"},
      // A GPU core dump is as large as the memory in use.
      {"HSA_DISABLE_COREDUMP_ON_EXCEPTION", "1"},
      {"AMD_COMGR_CACHE", "0"},

      {"CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "0"},
      {"CUDA_CACHE_DISABLE", "1"},
      // A context sets up this many hardware queues, and a Device uses one.
      {"CUDA_DEVICE_MAX_CONNECTIONS", "1"},

      {"POCL_CACHE_DIR", directory / "pocl"},
      {"POCL_KERNEL_CACHE", "0"},
      // Otherwise the first launch with each block size compiles the kernel again.
      {"POCL_WORK_GROUP_SPECIALIZATION", "0"},
      // Otherwise a division by zero anywhere in the process is skipped in silence.
      {"POCL_SIGFPE_HANDLER", "0"},

      // These would change what is compiled or how it is timed, unknown to the stored results.
      {"HIPRTC_COMPILE_OPTIONS_APPEND", ""},
      {"AMD_COMGR_DRIVER_OPTIONS_APPEND", ""},
      {"HIP_LAUNCH_BLOCKING", "0"},
      {"CUDA_LAUNCH_BLOCKING", "0"},
  };
}

}  // namespace tuner
