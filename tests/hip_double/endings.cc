#include "tests/hip_double/endings.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <map>

#include "tests/hip_double/kernel/abi.h"

namespace hip_double {
namespace {

constexpr const char* kLogPrefix = ":0:rocdevice.cpp            :2303: 6709330589 us: ";
constexpr const char* kAgent = "(Agent handle: 0x55d0c8a4e2f0)";

struct Cause {
  std::string line;
  hipError_t error;
};

Cause QueueError(std::string_view name, std::string_view text, int code, hipError_t error) {
  const char* queue =
      RocmVersion() == 5 ? "Device::callbackQueue" : "Callback: Queue 0x7f3c5a600000";
  const std::string status = fmt::format("HSA_STATUS_ERROR{}: {}", name, text);
  if (code == 0x1008 && RocmVersion() > 5) {
    return {fmt::format("{}{} Aborting with error : {} Code: {:#x} Available Free mem : 120 MB",
                        kLogPrefix, queue, status, code),
            error};
  }
  return {fmt::format("{}{} aborting with error : {} code: {:#x}", kLogPrefix, queue, status, code),
          error};
}

// The lines are those in ROCm's libraries. Which code ROCm 7 gives is known only for memory faults.
Cause FindCause(int cause, int gpu, const void* address) {
  const std::string node = fmt::format("GPU node-{} {}", gpu + 1, kAgent);
  const auto fault = [&](std::string_view reason, std::string_view remark = "") {
    return Cause{
        fmt::format("Memory access fault by {} on address {}{}. Reason: {}.", node,
                    address == nullptr ? "(nil)" : fmt::to_string(address), remark, reason),
        hipErrorIllegalAddress};
  };
  const auto logged = [](std::string_view text, hipError_t error = hipErrorLaunchFailure) {
    return Cause{fmt::format("{}{}", kLogPrefix, text), error};
  };
  const auto queue = [](std::string_view name, std::string_view text, int code) {
    return QueueError(name, text, code, hipErrorLaunchFailure);
  };
  const std::map<int, Cause> causes = {
      {HIP_DOUBLE_NO_ENDING, {"", hipErrorLaunchFailure}},
      {HIP_DOUBLE_MEMORY_FAULT, fault("Page not present or supervisor privilege")},
      {HIP_DOUBLE_READ_ONLY_FAULT, fault("Write access to a read-only page")},
      {HIP_DOUBLE_INEXACT_FAULT, fault("Unknown", "(may not be exact address)")},
      {HIP_DOUBLE_MEMORY_FAULT_ERROR, logged("Memory Fault Error", hipErrorIllegalAddress)},
      {HIP_DOUBLE_GPU_MEMORY_ERROR, logged("GPU Memory Error", hipErrorIllegalAddress)},
      {HIP_DOUBLE_APERTURE_VIOLATION,
       QueueError("_MEMORY_APERTURE_VIOLATION",
                  "The agent attempted to access memory beyond the largest legal address.", 0x29,
                  hipErrorIllegalAddress)},
      {HIP_DOUBLE_QUEUE_MEMORY_FAULT,
       QueueError("_MEMORY_FAULT", "Agent attempted to access an inaccessible address.", 0x2b,
                  hipErrorIllegalAddress)},

      {HIP_DOUBLE_EXCEPTION,
       queue("_EXCEPTION", "An HSAIL operation resulted in a hardware exception.", 0x1016)},
      // ROCm 7 turns this one into "device not available", although the GPU is still there.
      {HIP_DOUBLE_OUT_OF_RESOURCES,
       QueueError("_OUT_OF_RESOURCES",
                  "The runtime failed to allocate the necessary resources. This error may also "
                  "occur when the core runtime library needs to spawn threads or create internal "
                  "OS-specific events.",
                  0x1008, hipErrorNoDevice)},
      {HIP_DOUBLE_ILLEGAL_INSTRUCTION,
       queue("_ILLEGAL_INSTRUCTION",
             "The agent attempted to execute an illegal shader instruction.", 0x2a)},
      {HIP_DOUBLE_OUT_OF_REGISTERS,
       queue("_OUT_OF_REGISTERS",
             "Kernel has requested more VGPRs than are available on this agent", 0x2d)},
      {HIP_DOUBLE_INVALID_ISA,
       queue("_INVALID_ISA", "The instruction set architecture is invalid.", 0x100f)},
      {HIP_DOUBLE_INVALID_ALLOCATION,
       queue("_INVALID_ALLOCATION", "The requested allocation is not valid.", 0x1003)},
      {HIP_DOUBLE_INVALID_ARGUMENT,
       queue("_INVALID_ARGUMENT",
             "One of the actual arguments does not meet a precondition stated in the "
             "documentation of the corresponding formal argument.",
             0x1001)},
      {HIP_DOUBLE_INCOMPATIBLE_ARGUMENTS,
       queue("_INCOMPATIBLE_ARGUMENTS", "The arguments passed to a functions are not compatible.",
             0x100d)},
      {HIP_DOUBLE_INVALID_PACKET_FORMAT,
       queue("_INVALID_PACKET_FORMAT", "The AQL packet is malformed.", 0x1009)},
      {HIP_DOUBLE_INVALID_CODE_OBJECT,
       queue("_INVALID_CODE_OBJECT", "The code object is invalid.", 0x1010)},
      {HIP_DOUBLE_GENERIC_ERROR, queue("", "A generic error has occurred.", 0x1000)},
      {HIP_DOUBLE_OLD_DEVICE_STATUS, logged("Device::callbackQueue aborting with status: 0x1008")},
      {HIP_DOUBLE_OLD_VIRTUAL_GPU_STATUS,
       logged("VirtualGPU::callbackQueue aborting with status: 0x1016")},

      {HIP_DOUBLE_GPU_HANG,
       {fmt::format("HW Exception by {} reason :GPU Hang", node), hipErrorLaunchFailure}},
      {HIP_DOUBLE_ECC,
       {fmt::format("HW Exception by {} reason :ECC", node), hipErrorECCNotCorrectable}},
      {HIP_DOUBLE_DRAM_ECC_FAULT, fault("DRAM ECC failure")},
      {HIP_DOUBLE_SRAM_ECC_FAULT, fault("SRAM ECC failure")},
      {HIP_DOUBLE_HANG_RECOVERY_FAULT, fault("Generic hang recovery")},
      {HIP_DOUBLE_HW_EXCEPTION_ERROR, logged("HW Exception Error")},

      {HIP_DOUBLE_NO_BINARY,
       {"\"hipErrorNoBinaryForGpu: Unable to find code object for all current devices!\"",
        hipErrorNoBinaryForGpu}},
  };
  return causes.at(cause);
}

// Whether ROCm 7 is set to let the process live.
bool SkipsAbort() {
  const char* skip = std::getenv("HIP_SKIP_ABORT_ON_GPU_ERROR");
  rlimit core{};
  getrlimit(RLIMIT_CORE, &core);
  return RocmVersion() >= 7 && core.rlim_cur == 0 && (skip == nullptr || skip[0] != '0');
}

}  // namespace

hipError_t End(int ending, int gpu, const void* address) {
  if (ending >= HIP_DOUBLE_BREAK_GPU) SetMark("broken", gpu);
  const Cause cause = FindCause(ending % 100, gpu, address);
  int manner = ending % HIP_DOUBLE_BREAK_GPU / 100 * 100;
  if (manner == 0 && SkipsAbort()) {
    const bool from_hip = cause.line.starts_with(kLogPrefix);
    manner = from_hip ? HIP_DOUBLE_LINE_AND_ERROR : HIP_DOUBLE_ERROR_ONLY;
  }
  if (manner == 0 || manner == HIP_DOUBLE_LINE_AND_ERROR || manner == HIP_DOUBLE_LINE_AND_SILENCE) {
    fmt::print(stderr, "{}\n", cause.line);
  }
  if (manner == HIP_DOUBLE_LINE_AND_ERROR || manner == HIP_DOUBLE_ERROR_ONLY) return cause.error;
  if (manner == HIP_DOUBLE_LINE_AND_SILENCE || manner == HIP_DOUBLE_SILENCE_ONLY) Hang();
  std::abort();
}

void Hang() {
  while (true) pause();
}

}  // namespace hip_double
