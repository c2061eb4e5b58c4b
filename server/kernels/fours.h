// Four outputs, as one load or store takes them.

#if OUTPUT_TYPE == DATA_TYPE_F32

#define OUTPUT_BYTES 4
typedef float4 Output4;
#define JoinOutputs FLOAT4
#define WidenOutputs
#define NarrowOutputs

#else

#define OUTPUT_BYTES 2
typedef uint2 Output4;

FUNCTION uint2 JoinOutputs(u16 x, u16 y, u16 z, u16 w) {
  uint2 bits;
  bits.x = x | (u32)y << 16;
  bits.y = z | (u32)w << 16;
  return bits;
}

FUNCTION float4 WidenOutputs(uint2 bits) {
  return FLOAT4(FROM_OUTPUT((u16)bits.x), FROM_OUTPUT((u16)(bits.x >> 16)),
                FROM_OUTPUT((u16)bits.y), FROM_OUTPUT((u16)(bits.y >> 16)));
}

FUNCTION uint2 NarrowOutputs(float4 four) {
#if defined(TUNER_CUDA) && __CUDA_ARCH__ >= 800
#if OUTPUT_TYPE == DATA_TYPE_F16
#define NARROW_PAIR "cvt.rn.f16x2.f32 %0, %2, %1;"
#else
#define NARROW_PAIR "cvt.rn.bf16x2.f32 %0, %2, %1;"
#endif
  uint2 bits;
  asm(NARROW_PAIR : "=r"(bits.x) : "f"(four.x), "f"(four.y));
  asm(NARROW_PAIR : "=r"(bits.y) : "f"(four.z), "f"(four.w));
  return bits;
#else
  return JoinOutputs(TO_OUTPUT(four.x), TO_OUTPUT(four.y), TO_OUTPUT(four.z), TO_OUTPUT(four.w));
#endif
}

#endif

// The first `count` of four that lie `step` apart, or all in one load if `wide`. With a count below
// 1 it reads nothing and gives zeros.
FUNCTION Output4 LoadOutputs(GLOBAL const Output* from, bool wide, INDEX step, int count) {
  const Output zero = 0;
  Output4 four = JoinOutputs(zero, zero, zero, zero);
  if (count > 0) {
    four = wide ? *(GLOBAL const Output4*)from
                : JoinOutputs(from[0], from[count > 1 ? step : 0], from[count > 2 ? 2 * step : 0],
                              from[count > 3 ? 3 * step : 0]);
  }
  return four;
}
