// Vector types, half precision and mathematics. A part of builtins.h.
#pragma once

#define HIP_DOUBLE_VECTORS(name, type)                                                   \
  struct alignas(2 * sizeof(type)) name##2 { type x, y; };                               \
  struct name##3 { type x, y, z; };                                                      \
  struct alignas(sizeof(type) > 4 ? 16 : 4 * sizeof(type)) name##4 { type x, y, z, w; }; \
  inline name##2 make_##name##2(type x, type y) { return {x, y}; }                       \
  inline name##3 make_##name##3(type x, type y, type z) { return {x, y, z}; }            \
  inline name##4 make_##name##4(type x, type y, type z, type w) { return {x, y, z, w}; }
HIP_DOUBLE_VECTORS(char, signed char)
HIP_DOUBLE_VECTORS(uchar, unsigned char)
HIP_DOUBLE_VECTORS(short, short)
HIP_DOUBLE_VECTORS(ushort, unsigned short)
HIP_DOUBLE_VECTORS(int, int)
HIP_DOUBLE_VECTORS(uint, unsigned)
HIP_DOUBLE_VECTORS(float, float)
HIP_DOUBLE_VECTORS(double, double)

typedef _Float16 __half;
typedef __half half;
inline float __half2float(__half value) { return value; }
inline __half __float2half(float value) { return value; }

inline float __uint_as_float(unsigned bits) { return hip_double::Bits<float>(bits); }
inline float __int_as_float(int bits) { return hip_double::Bits<float>(bits); }
inline unsigned __float_as_uint(float value) { return hip_double::Bits<unsigned>(value); }
inline int __float_as_int(float value) { return hip_double::Bits<int>(value); }
inline double __longlong_as_double(long long bits) { return hip_double::Bits<double>(bits); }
inline long long __double_as_longlong(double value) { return hip_double::Bits<long long>(value); }

#define HIP_DOUBLE_MATH(name, parameters, arguments) \
  extern "C" double name parameters(double);         \
  extern "C" float name##f parameters(float);        \
  template <typename = void>                         \
  float name parameters(float) {                     \
    return name##f arguments;                        \
  }
#define HIP_DOUBLE_ONE(type) (type a)
#define HIP_DOUBLE_TWO(type) (type a, type b)
#define HIP_DOUBLE_THREE(type) (type a, type b, type c)
#define HIP_DOUBLE_UNARY(name) HIP_DOUBLE_MATH(name, HIP_DOUBLE_ONE, (a))
#define HIP_DOUBLE_BINARY(name) HIP_DOUBLE_MATH(name, HIP_DOUBLE_TWO, (a, b))
// clang-format off
HIP_DOUBLE_UNARY(acos) HIP_DOUBLE_UNARY(asin) HIP_DOUBLE_UNARY(atan) HIP_DOUBLE_UNARY(ceil)
HIP_DOUBLE_UNARY(cos) HIP_DOUBLE_UNARY(cosh) HIP_DOUBLE_UNARY(erf) HIP_DOUBLE_UNARY(exp)
HIP_DOUBLE_UNARY(exp2) HIP_DOUBLE_UNARY(fabs) HIP_DOUBLE_UNARY(floor) HIP_DOUBLE_UNARY(log)
HIP_DOUBLE_UNARY(log10) HIP_DOUBLE_UNARY(log1p) HIP_DOUBLE_UNARY(log2) HIP_DOUBLE_UNARY(rint)
HIP_DOUBLE_UNARY(round) HIP_DOUBLE_UNARY(sin) HIP_DOUBLE_UNARY(sinh) HIP_DOUBLE_UNARY(sqrt)
HIP_DOUBLE_UNARY(tan) HIP_DOUBLE_UNARY(tanh) HIP_DOUBLE_UNARY(trunc)
HIP_DOUBLE_BINARY(atan2) HIP_DOUBLE_BINARY(copysign) HIP_DOUBLE_BINARY(fmax)
HIP_DOUBLE_BINARY(fmin) HIP_DOUBLE_BINARY(fmod) HIP_DOUBLE_BINARY(pow)
HIP_DOUBLE_MATH(fma, HIP_DOUBLE_THREE, (a, b, c))

inline float rsqrtf(float a) { return 1 / sqrtf(a); }
inline float __expf(float a) { return expf(a); }
inline float __logf(float a) { return logf(a); }
inline float __fdividef(float a, float b) { return a / b; }
inline bool isnan(double a) { return __builtin_isnan(a); }
inline bool isinf(double a) { return __builtin_isinf(a); }
inline bool isfinite(double a) { return __builtin_isfinite(a); }
inline int __popc(unsigned a) { return __builtin_popcount(a); }
inline int __popcll(unsigned long long a) { return __builtin_popcountll(a); }
inline unsigned __umulhi(unsigned a, unsigned b) { return 1ULL * a * b >> 32; }

template <typename T> T abs(T a) { return a < 0 ? -a : a; }
template <typename A, typename B> auto min(A a, B b) { return b < a ? b : a; }
template <typename A, typename B> auto max(A a, B b) { return a < b ? b : a; }
template <typename T> T __ldg(const T* address) { return *address; }
// clang-format on
