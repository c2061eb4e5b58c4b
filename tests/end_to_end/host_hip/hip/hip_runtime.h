// As much of HIP's runtime as an exported header uses, for a program that clang compiles for the
// host. Kernels get the built-in functions of the HIP double, and each thread of a block is a
// fiber.
#pragma once
#pragma clang system_header

#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <tuple>
#include <vector>

#define HIP_DOUBLE_ROCM 7
#define HIP_DOUBLE_WAVE 64
#define HIP_DOUBLE_ARCH "gfx90a"
#define __gfx90a__ 1
#include "tests/hip_double/kernel/builtins.h"

#define __global__
#define __shared__ static
#define __launch_bounds__(...)

using hipStream_t = struct Stream*;
enum { hipSuccess, hipMemcpyHostToDevice, hipMemcpyDeviceToHost };

struct dim3 {
  dim3(unsigned x, unsigned y, unsigned z) : x(x), y(y), z(z) {}
  unsigned x, y, z;
};

// New memory holds NaN.
inline int hipMalloc(void** memory, size_t bytes) {
  if (posix_memalign(memory, 256, bytes) != 0) abort();
  memset(*memory, 0xff, bytes);
  return hipSuccess;
}
inline int hipFree(void* memory) { return free(memory), hipSuccess; }
inline int hipStreamSynchronize(hipStream_t) { return hipSuccess; }
inline int hipMemcpy(void* to, const void* from, size_t bytes, int) {
  return memcpy(to, from, bytes), hipSuccess;
}
inline int hipMemsetAsync(void* memory, int byte, size_t bytes, hipStream_t) {
  return memset(memory, byte, bytes), hipSuccess;
}

namespace host_hip {

enum class State { kReady, kAtBarrier, kInWave, kEnded };

struct Fiber {
  ucontext_t context;
  State state;
  unsigned char slot[hip_double::kSlotBytes];
  char stack[128 << 10];
};

inline Fiber fibers[1024];
inline hip_double::Gathered waves[1024 / warpSize];
inline ucontext_t scheduler;
inline std::function<void()> body;

inline void Yield(State state) {
  fibers[threadIdx.x].state = state;
  swapcontext(&fibers[threadIdx.x].context, &scheduler);
}

inline const hip_double::Gathered* Gather(const void* data, unsigned bytes) {
  memcpy(fibers[threadIdx.x].slot, data, bytes);
  Yield(State::kInWave);
  return &waves[threadIdx.x / warpSize];
}

inline bool Release(unsigned threads, State waiting) {
  bool any = false;
  for (unsigned i = 0; i < threads; ++i) {
    hip_double::Gathered& wave = waves[i / warpSize];
    if (i % warpSize == 0) wave.active = 0;
    if (fibers[i].state != waiting) continue;
    wave.active |= 1ULL << i % warpSize;
    memcpy(wave.slots[i % warpSize], fibers[i].slot, sizeof fibers[i].slot);
    fibers[i].state = State::kReady;
    any = true;
  }
  return any;
}

inline void RunBlock(unsigned threads) {
  for (Fiber* fiber = fibers; fiber != fibers + threads; ++fiber) {
    getcontext(&fiber->context);
    fiber->context.uc_stack = {fiber->stack, 0, sizeof fiber->stack};
    fiber->state = State::kReady;
    makecontext(
        &fiber->context, [] { body(), Yield(State::kEnded); }, 0);
  }
  do {
    for (unsigned i = 0; i < threads; ++i) {
      threadIdx.x = i;
      hip_double_context.lane = i % warpSize;
      if (fibers[i].state == State::kReady) swapcontext(&scheduler, &fibers[i].context);
    }
  } while (Release(threads, State::kInWave) || Release(threads, State::kAtBarrier));
}

template <typename... Parameters>
int Launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, void** arguments, size_t,
           hipStream_t) {
  body = [=] {
    // A braced list is evaluated in order.
    void** next = arguments;
    std::apply(kernel, std::tuple<Parameters...>{*static_cast<Parameters*>(*next++)...});
  };
  hip_double_context.barrier = [] { Yield(State::kAtBarrier); };
  hip_double_context.gather = Gather;
  blockDim = {block.x, 1, 1};
  gridDim = {grid.x, grid.y, grid.z};
  for (unsigned i = 0; i < grid.x * grid.y * grid.z; ++i) {
    blockIdx = {i % grid.x, i / grid.x % grid.y, i / grid.x / grid.y};
    RunBlock(block.x);
  }
  return hipSuccess;
}

}  // namespace host_hip

// The address has lost the kernel's type, so this takes the caller's `kernel` in its place.
#define hipLaunchKernel(address, ...) host_hip::Launch(kernel, __VA_ARGS__)
