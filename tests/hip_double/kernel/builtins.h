// What hipRTC builds in, for the host. The double defines HIP_DOUBLE_ROCM, HIP_DOUBLE_WAVE and
// HIP_DOUBLE_ARCH, and rewrites the words for kernels, their bounds and shared memory itself.
#pragma once
#pragma clang system_header

#include "abi.h"

#define __HIPCC_RTC__ 1
#define __HIPCC__ 1
#define __HIP__ 1
#define __HIP_DEVICE_COMPILE__ 1
#define __HIP_PLATFORM_AMD__ 1
#define HIP_VERSION_MAJOR HIP_DOUBLE_ROCM

#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define alignas(bytes) __attribute__((aligned(bytes)))
// Other threads do write through such pointers while this one waits.
#define __restrict__

typedef unsigned long size_t;
#if HIP_DOUBLE_ROCM < 7
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
#endif

extern "C" {
hip_double::Context hip_double_context;
extern const char hip_double_arch[] = HIP_DOUBLE_ARCH;
extern const char hip_double_lanes[HIP_DOUBLE_WAVE] = {};
alignas(256) char hip_double_dynamic_shared[160 << 10];
int printf(const char*, ...);
}

#define threadIdx hip_double_context.thread
#define blockIdx hip_double_context.block
#define blockDim hip_double_context.block_size
#define gridDim hip_double_context.grid_size
constexpr int warpSize = HIP_DOUBLE_WAVE;

inline void hip_double_end(int ending) { hip_double_context.end(ending); }
inline void hip_double_spend(double microseconds) { hip_double_context.spend(microseconds); }
#define __builtin_trap() hip_double_end(HIP_DOUBLE_EXCEPTION)
// 100 MHz, as on most of AMD's chips.
inline long long wall_clock64() { return hip_double_context.nanoseconds() / 10; }
inline long long clock64() { return hip_double_context.nanoseconds(); }

namespace hip_double {

template <typename To, typename From>
To Bits(From value) {
  return __builtin_bit_cast(To, value);
}

template <typename... Rest>
constexpr unsigned First(unsigned first, Rest...) {
  return first;
}

// The Entry of a kernel.
template <auto kFunction, typename = decltype(kFunction)>
struct Launcher;

template <auto kFunction, typename Result, typename... Parameters>
struct Launcher<kFunction, Result (*)(Parameters...)> {
  template <typename, unsigned... kIndices>
  struct Unpack {
    static void Call(void* const* arguments) {
      kFunction(*static_cast<Parameters*>(arguments[kIndices])...);
    }
  };
  static constexpr auto kCall = __make_integer_seq<Unpack, unsigned, sizeof...(Parameters)>::Call;
  static constexpr unsigned kBytes[] = {sizeof(Parameters)..., 0};
};

}  // namespace hip_double

#include "numbers.h"
#include "threads.h"
// This one uses both of those.
#include "matrix.h"
