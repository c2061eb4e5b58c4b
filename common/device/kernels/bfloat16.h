// Stands in for the bfloat16 headers of both vendors, under both vendors' names.
#ifndef __TUNER_BFLOAT16_H
#define __TUNER_BFLOAT16_H

#ifdef __CUDACC_RTC__

#include <cuda_bf16.h>

typedef __nv_bfloat16 hip_bfloat16;
typedef __nv_bfloat16 __hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;

#else

// Which of these types hipRTC has built in depends on its version, so macros take over the names.
// Arithmetic is done in float and rounded to the nearest even, as ROCm's own headers do it.
struct __tuner_bfloat16 {
  __tuner_bfloat16() = default;
  __device__ __tuner_bfloat16(float __value) {
    const unsigned __bits = __float_as_uint(__value);
    data = (__value != __value ? __bits | 0x400000 : __bits + 0x7fff + (__bits >> 16 & 1)) >> 16;
  }
  __device__ operator float() const { return __uint_as_float((unsigned)data << 16); }

  unsigned short data;
};

struct alignas(4) __tuner_bfloat162 {
  __tuner_bfloat16 x, y;
};

#define __TUNER_OPERATOR(__op, __function)                                                    \
  __device__ inline __tuner_bfloat16 __function(__tuner_bfloat16 __a, __tuner_bfloat16 __b) { \
    return __a __op __b;                                                                      \
  }                                                                                           \
  __device__ inline __tuner_bfloat16& operator __op##=(__tuner_bfloat16& __a, float __b) {    \
    return __a = __a __op __b;                                                                \
  }
__TUNER_OPERATOR(+, __hadd)
__TUNER_OPERATOR(-, __hsub)
__TUNER_OPERATOR(*, __hmul)
__TUNER_OPERATOR(/, __hdiv)
#undef __TUNER_OPERATOR

#define hip_bfloat16 __tuner_bfloat16
#define __hip_bfloat16 __tuner_bfloat16
#define __nv_bfloat16 __tuner_bfloat16
#define nv_bfloat16 __tuner_bfloat16
#define __hip_bfloat162 __tuner_bfloat162
#define __nv_bfloat162 __tuner_bfloat162
#define nv_bfloat162 __tuner_bfloat162
#define __float2bfloat16(value) __tuner_bfloat16(value)
#define __float2bfloat16_rn(value) __tuner_bfloat16(value)
#define __bfloat162float(value) float(value)
#define __floats2bfloat162_rn(low, high) (__tuner_bfloat162{low, high})

__device__ inline float2 __bfloat1622float2(__tuner_bfloat162 __pair) {
  return make_float2(__pair.x, __pair.y);
}

#endif
#endif
