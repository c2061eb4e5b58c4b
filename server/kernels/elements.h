// The types of INPUT_TYPE and OUTPUT_TYPE. The narrow ones are kept as bits, since NVRTC has no
// type for them without its headers, and OpenCL may have no arithmetic on them.

#define DATA_TYPE_F16 1
#define DATA_TYPE_BF16 2
#define DATA_TYPE_F32 3

#if defined(TUNER_OPENCL)
FUNCTION float FromHalf(u16 bits) { return vload_half(0, (const half*)&bits); }
FUNCTION u16 ToHalf(float value) {
  u16 bits;
  vstore_half_rte(value, 0, (half*)&bits);
  return bits;
}
#elif defined(TUNER_CUDA)
FUNCTION float FromHalf(u16 bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
FUNCTION u16 ToHalf(float value) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#else
FUNCTION float FromHalf(u16 bits) { return __builtin_bit_cast(_Float16, bits); }
FUNCTION u16 ToHalf(float value) { return __builtin_bit_cast(u16, (_Float16)value); }
#endif

FUNCTION float FromBfloat(u16 bits) { return FLOAT_FROM_BITS((u32)bits << 16); }

// To nearest, and ties to even.
FUNCTION u16 ToBfloat(float value) {
#if defined(TUNER_CUDA) && __CUDA_ARCH__ >= 800
  u16 bits;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#else
  const u32 bits = BITS_OF_FLOAT(value);
  return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}

#if INPUT_TYPE == DATA_TYPE_F32
typedef float Input;
#define INPUT_BYTES 4
#define FROM_INPUT
#else
typedef u16 Input;
#define INPUT_BYTES 2
#define FROM_INPUT(bits) (INPUT_TYPE == DATA_TYPE_F16 ? FromHalf(bits) : FromBfloat(bits))
#endif

#if OUTPUT_TYPE == DATA_TYPE_F32
typedef float Output;
#define FROM_OUTPUT
#define TO_OUTPUT
#else
typedef u16 Output;
#define FROM_OUTPUT(bits) (OUTPUT_TYPE == DATA_TYPE_F16 ? FromHalf(bits) : FromBfloat(bits))
#define TO_OUTPUT(value) (OUTPUT_TYPE == DATA_TYPE_F16 ? ToHalf(value) : ToBfloat(value))
#endif

// Four inputs that one load takes.
#if INPUT_TYPE == DATA_TYPE_F32
typedef float4 Input4;
#define FROM_INPUT4
#else
typedef uint2 Input4;
#define FROM_INPUT4 Widen4
FUNCTION float4 Widen4(uint2 bits) {
  return FLOAT4(FROM_INPUT((u16)bits.x), FROM_INPUT((u16)(bits.x >> 16)), FROM_INPUT((u16)bits.y),
                FROM_INPUT((u16)(bits.y >> 16)));
}
#endif
