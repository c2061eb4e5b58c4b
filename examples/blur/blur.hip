// A kernel as an application has it: a struct for its arguments, a template, standard headers, and
// host code beside it. All of that compiles because the job asks for hipcc, which is nvcc on
// NVIDIA.
#ifdef __HIPCC__
#include <hip/hip_runtime.h>
#endif

#include <limits>
#include <type_traits>

struct Signal {
  float* smooth;
  const float* samples;
  int length;
  float gain;
};

template <typename Sum, int BLOCK, int ITEMS>
__global__ void __launch_bounds__(BLOCK) blur(Signal signal) {
  static_assert(std::is_floating_point_v<Sum> && std::numeric_limits<Sum>::digits >= 24);
  for (int item = 0; item < ITEMS; ++item) {
    const int i = (blockIdx.x * ITEMS + item) * BLOCK + threadIdx.x;
    if (i >= signal.length) return;
    Sum sum = 0;
    for (int j = i - 2; j <= i + 2; ++j) sum += j >= 0 && j < signal.length ? signal.samples[j] : 0;
    signal.smooth[i] = static_cast<float>(sum) * signal.gain;
  }
}

constexpr int Blocks(int length, int block, int items) {
  return (length + block * items - 1) / (block * items);
}

void BlurUntuned(Signal signal) {
  blur<float, 256, 1><<<Blocks(signal.length, 256, 1), 256>>>(signal);
}
