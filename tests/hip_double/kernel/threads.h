// Barriers, atomics and operations across a wave. A part of builtins.h.
//
// One thread runs at a time and gives way only where it waits, so every update is atomic.
#pragma once

inline void __syncthreads() { hip_double_context.barrier(); }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline unsigned __lane_id() { return hip_double_context.lane; }

#define HIP_DOUBLE_ATOMIC(name, result)      \
  template <typename T, typename U>          \
  T name(T* address, U operand) {            \
    const T old = *address, value = operand; \
    *address = result;                       \
    return old;                              \
  }
HIP_DOUBLE_ATOMIC(atomicAdd, old + value)
HIP_DOUBLE_ATOMIC(atomicSub, old - value)
HIP_DOUBLE_ATOMIC(atomicMin, min(old, value))
HIP_DOUBLE_ATOMIC(atomicMax, max(old, value))
HIP_DOUBLE_ATOMIC(atomicAnd, (old & value))
HIP_DOUBLE_ATOMIC(atomicOr, old | value)
HIP_DOUBLE_ATOMIC(atomicXor, old ^ value)
HIP_DOUBLE_ATOMIC(atomicExch, value)
HIP_DOUBLE_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
HIP_DOUBLE_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

template <typename T, typename U, typename V>
T atomicCAS(T* address, U expected, V value) {
  const T old = *address;
  if (old == static_cast<T>(expected)) *address = value;
  return old;
}

namespace hip_double {

// Every lane's `value`. An instruction that works across a wave is this, and then arithmetic.
template <typename T>
class Wave {
 public:
  static_assert(sizeof(T) <= kSlotBytes);
  explicit Wave(const T& value) : lanes_(hip_double_context.gather(&value, sizeof(T))) {}

  bool active(unsigned lane) const { return lanes_->active >> lane & 1; }
  T operator[](unsigned lane) const {
    return active(lane) ? *reinterpret_cast<const T*>(lanes_->slots[lane]) : T{};
  }

 private:
  const Gathered* lanes_;
};

// The value of lane `source` in this lane's group of `width`, or its own if there is no such lane.
template <typename T>
T Shuffle(T value, int source, int width) {
  const int first = __lane_id() / width * width;
  const Wave<T> wave(value);
  return source >= -first && source < width ? wave[first + source] : value;
}

}  // namespace hip_double

template <typename T>
T __shfl(T value, int lane, int width = warpSize) {
  return hip_double::Shuffle(value, lane & (width - 1), width);
}
template <typename T>
T __shfl_up(T value, unsigned delta, int width = warpSize) {
  const int lane = __lane_id() % width;
  return hip_double::Shuffle(value, lane < delta ? lane : lane - delta, width);
}
template <typename T>
T __shfl_down(T value, unsigned delta, int width = warpSize) {
  return hip_double::Shuffle(value, __lane_id() % width + delta, width);
}
template <typename T>
T __shfl_xor(T value, int mask, int width = warpSize) {
  return hip_double::Shuffle(value, (__lane_id() ^ mask) - __lane_id() / width * width, width);
}

inline unsigned long long __ballot(int predicate) {
  const hip_double::Wave<bool> wave(predicate != 0);
  unsigned long long mask = 0;
  for (int lane = 0; lane < warpSize; ++lane) mask |= 1ULL * wave[lane] << lane;
  return mask;
}
inline int __any(int predicate) { return __ballot(predicate) != 0; }
inline int __all(int predicate) { return __ballot(!predicate) == 0; }

#define __builtin_amdgcn_fence(...) ((void)0)
#define __builtin_amdgcn_wave_barrier() ((void)hip_double::Wave<char>(0))
#define __builtin_amdgcn_s_barrier() __syncthreads()
#define __builtin_amdgcn_s_sleep(cycles) ((void)0)
