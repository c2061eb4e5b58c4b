#pragma once

// What the double and the kernels that it compiles share. It includes nothing, to compile quickly.

// For hip_double_end: one cause, plus at most one manner, plus HIP_DOUBLE_BREAK_GPU if wanted.
enum HipDoubleEnding {
  HIP_DOUBLE_NO_ENDING = 0,

  HIP_DOUBLE_MEMORY_FAULT = 1,
  HIP_DOUBLE_READ_ONLY_FAULT = 2,
  HIP_DOUBLE_INEXACT_FAULT = 3,
  HIP_DOUBLE_MEMORY_FAULT_ERROR = 4,
  HIP_DOUBLE_GPU_MEMORY_ERROR = 5,
  HIP_DOUBLE_APERTURE_VIOLATION = 6,
  HIP_DOUBLE_QUEUE_MEMORY_FAULT = 7,

  HIP_DOUBLE_EXCEPTION = 10,
  HIP_DOUBLE_OUT_OF_RESOURCES = 11,
  HIP_DOUBLE_ILLEGAL_INSTRUCTION = 12,
  HIP_DOUBLE_OUT_OF_REGISTERS = 13,
  HIP_DOUBLE_INVALID_ISA = 14,
  HIP_DOUBLE_INVALID_ALLOCATION = 15,
  HIP_DOUBLE_INVALID_ARGUMENT = 16,
  HIP_DOUBLE_INCOMPATIBLE_ARGUMENTS = 17,
  HIP_DOUBLE_INVALID_PACKET_FORMAT = 18,
  HIP_DOUBLE_INVALID_CODE_OBJECT = 19,
  HIP_DOUBLE_GENERIC_ERROR = 20,
  HIP_DOUBLE_OLD_DEVICE_STATUS = 21,
  HIP_DOUBLE_OLD_VIRTUAL_GPU_STATUS = 22,

  HIP_DOUBLE_GPU_HANG = 30,
  HIP_DOUBLE_ECC = 31,
  HIP_DOUBLE_DRAM_ECC_FAULT = 32,
  HIP_DOUBLE_SRAM_ECC_FAULT = 33,
  HIP_DOUBLE_HANG_RECOVERY_FAULT = 34,
  HIP_DOUBLE_HW_EXCEPTION_ERROR = 35,

  HIP_DOUBLE_NO_BINARY = 40,

  HIP_DOUBLE_LINE_AND_ERROR = 100,
  HIP_DOUBLE_ERROR_ONLY = 200,
  HIP_DOUBLE_LINE_AND_SILENCE = 300,
  HIP_DOUBLE_SILENCE_ONLY = 400,
  HIP_DOUBLE_ABORT_ONLY = 500,

  HIP_DOUBLE_BREAK_GPU = 1000,
};

namespace hip_double {

inline constexpr unsigned kMaxWave = 64;
inline constexpr unsigned kSlotBytes = 128;

struct Index {
  unsigned x, y, z;
};

// What the lanes of a wave brought to one wave-wide operation.
struct Gathered {
  unsigned long long active;
  alignas(64) unsigned char slots[kMaxWave][kSlotBytes];
};

// Each object has one, named hip_double_context, which the double keeps up to date.
struct Context {
  Index thread, block, block_size, grid_size;
  unsigned lane;

  void (*barrier)();
  // Waits for the rest of the wave. The result lasts until this thread waits again.
  const Gathered* (*gather)(const void* data, unsigned bytes);
  void (*end)(int ending);
  void (*spend)(double microseconds);
  long long (*nanoseconds)();
};

// How to call one kernel.
struct Entry {
  const void* function;
  const char* expression;
  void (*call)(void* const* arguments);
  // It ends with 0.
  const unsigned* argument_bytes;
};

}  // namespace hip_double
