// What a layer's generated statements are made of. A value is an array of `width` elements, which
// neighbour on one axis, and `e` is the index among them. `width` is a constant of the scope.

#include "elements.h"

#define INFINITE FLOAT_FROM_BITS(0x7f800000u)
#define LARGEST_INTEGER ((i64)(~(u64)0 >> 1))

// The kinds of value.
typedef float Real;
typedef i64 Integer;
typedef bool Truth;

// Each type is stored as bits, and widens to one of the kinds.
typedef u32 Bits_F32;
typedef u16 Bits_F16;
typedef u64 Bits_I64;
typedef u32 Bits_I32;
typedef u8 Bits_I8;
typedef u8 Bits_U8;
typedef u8 Bits_BOOL;
#define FROM_F32(bits) FLOAT_FROM_BITS((u32)(bits))
#define FROM_F16(bits) FromHalf((u16)(bits))
#define FROM_I64(bits) ((i64)(bits))
#define FROM_I32(bits) ((i64)(int)(bits))
#define FROM_I8(bits) ((i64)(signed char)(bits))
#define FROM_U8(bits) ((i64)(u8)(bits))
#define FROM_BOOL(bits) ((u8)(bits) != 0)
#define TO_F32(value) BITS_OF_FLOAT(value)
#define TO_F16(value) ToHalf(value)
#define TO_I64(value) ((u64)(value))
#define TO_I32(value) ((u32)(value))
#define TO_I8(value) ((u8)(value))
#define TO_U8(value) ((u8)(value))
#define TO_BOOL(value) ((u8)(value))

// C leaves the conversion undefined out of range, and the chips differ.
FUNCTION i64 Truncate(float x) {
  if (x >= 9223372036854775808.f) return LARGEST_INTEGER;
  return x > -9223372036854775808.f ? (i64)x : x != x ? 0 : -LARGEST_INTEGER - 1;
}

FUNCTION int Clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }
FUNCTION u32 AtMost(u32 x, u32 high) { return x < high ? x : high; }

FUNCTION int Gathered(i64 index, int size) {
  if (index < 0) index += size;
  return index < 0 ? 0 : index >= size ? size - 1 : (int)index;
}

#define ADD_Real(a, b) ((a) + (b))
#define SUB_Real(a, b) ((a) - (b))
#define MUL_Real(a, b) ((a) * (b))
#define DIV_Real(a, b) ((a) / (b))
#define NEG_Real(a) (-(a))
#define ABS_Real(a) fabs(a)

#if defined(TUNER_CUDA) && __CUDA_ARCH__ >= 800
FUNCTION float MIN_Real(float a, float b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
FUNCTION float MAX_Real(float a, float b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}
#else
FUNCTION float MIN_Real(float a, float b) { return a < b || a != a ? a : b; }
FUNCTION float MAX_Real(float a, float b) { return a > b || a != a ? a : b; }
#endif

// The exponent is nearly always a constant, so the choice costs nothing.
FUNCTION float POW_Real(float a, float b) {
  return b == 2 ? a * a : b == 3 ? a * a * a : pow(a, b);
}

// Unsigned, so that they wrap.
#define ADD_Integer(a, b) ((i64)((u64)(a) + (u64)(b)))
#define SUB_Integer(a, b) ((i64)((u64)(a) - (u64)(b)))
#define MUL_Integer(a, b) ((i64)((u64)(a) * (u64)(b)))
#define NEG_Integer(a) SUB_Integer(0, a)
FUNCTION i64 DIV_Integer(i64 a, i64 b) { return b == 0 ? 0 : b == -1 ? NEG_Integer(a) : a / b; }
FUNCTION i64 ABS_Integer(i64 a) { return a < 0 ? NEG_Integer(a) : a; }
FUNCTION i64 MIN_Integer(i64 a, i64 b) { return a < b ? a : b; }
FUNCTION i64 MAX_Integer(i64 a, i64 b) { return a > b ? a : b; }
FUNCTION i64 POW_Integer(i64 a, i64 b) {
  if (b < 0 && a != 1 && a != -1) return 0;
  u64 power = 1, square = a;
  for (u64 bits = b; bits != 0; bits >>= 1, square *= square) power *= bits & 1 ? square : 1;
  return power;
}

// Where a total starts.
#define ADD_START_Real 0
#define ADD_START_Integer 0
#define MAX_START_Real (-INFINITE)
#define MAX_START_Integer (-LARGEST_INTEGER - 1)
#define MIN_START_Real INFINITE
#define MIN_START_Integer LARGEST_INTEGER

#define OP_SELECT(condition, a, b) ((condition) ? (a) : (b))
#define OP_EQUAL(a, b) ((a) == (b))
#define OP_LESS(a, b) ((a) < (b))
#define OP_LESS_EQUAL(a, b) ((a) <= (b))
#define OP_AND(a, b) ((a) && (b))
#define OP_OR(a, b) ((a) || (b))
#define OP_NOT(a) (!(a))
#define OP_EXP(a) exp(a)
#define OP_LOG(a) log(a)
#define OP_SQRT(a) sqrt(a)
#define OP_ERF(a) erf(a)
#define OP_TANH(a) tanh(a)
#define OP_SIGMOID(a) (1.f / (1.f + exp(-(a))))
#define OP_FLOOR(a) floor(a)
#define OP_CEIL(a) ceil(a)
#define OP_SIN(a) sin(a)
#define OP_COS(a) cos(a)

#define EACH_ELEMENT UNROLL for (int e = 0; e < width; ++e)
#define VALUE(Kind, name, element) \
  Kind name[width];                \
  EACH_ELEMENT name[e] = element;
