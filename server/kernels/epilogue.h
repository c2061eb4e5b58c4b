// Turns sums into D = ACTIVATION(ALPHA * sum + BETA * C + bias), in fp32, and rounds them once.
// ALPHA, BETA, the two kinds of bias and ACTIVATION each take part only if they are defined.

#define ACTIVATION_RELU 1
#define ACTIVATION_GELU 2
#define ACTIVATION_GELU_TANH 3
#define ACTIVATION_SILU 4

#ifdef BETA
#define IF_C(...) __VA_ARGS__
#else
#define IF_C(...)
#endif
#if defined(BIAS_ROWS) || defined(BIAS_COLUMNS)
#define IF_BIAS(...) __VA_ARGS__
#else
#define IF_BIAS(...)
#endif

typedef struct {
  GLOBAL Output* d;
  IF_C(GLOBAL const Output* c;)
  IF_BIAS(GLOBAL const Output* bias;)
} Outputs;

// A kernel's first parameters, and their Outputs.
#define OUTPUT_PARAMETERS                                           \
  GLOBAL Output* RESTRICT d IF_C(, GLOBAL const Output* RESTRICT c) \
      IF_BIAS(, GLOBAL const Output* RESTRICT bias)
#define OUTPUTS MakeOutputs(d IF_C(, c) IF_BIAS(, bias))

FUNCTION Outputs MakeOutputs(OUTPUT_PARAMETERS) {
  const Outputs outputs = {d IF_C(, c) IF_BIAS(, bias)};
  return outputs;
}

FUNCTION Output Finish(Outputs outputs, INDEX offset, INDEX m, u32 n, float x) {
#ifdef ALPHA
  x *= ALPHA;
#endif
#ifdef BETA
  x = FMA(BETA, FROM_OUTPUT(outputs.c[offset]), x);
#endif
#if defined(BIAS_ROWS)
  x += FROM_OUTPUT(outputs.bias[m]);
#elif defined(BIAS_COLUMNS)
  x += FROM_OUTPUT(outputs.bias[n]);
#endif
#if ACTIVATION == ACTIVATION_RELU
  x = x < 0 ? 0 : x;
#elif ACTIVATION == ACTIVATION_GELU
  x *= 0.5f + 0.5f * erf(x * 0.70710678f);
#elif ACTIVATION == ACTIVATION_GELU_TANH
  x *= 0.5f + 0.5f * tanh(x * (0.79788456f + 0.035677408f * x * x));
#elif ACTIVATION == ACTIVATION_SILU
  x *= 0.5f + 0.5f * tanh(0.5f * x);
#endif
  return TO_OUTPUT(x);
}

FUNCTION void StoreItem(Outputs outputs, u32 item, u32 lane, float4 sum) {
  const Corner corner = CornerOfTile();
  const INDEX m = corner.row + RowOfItem(item, lane);
  const u32 n = corner.column + ColumnOfItem(item, lane);
  if (GEMM_M % TILE_M != 0 && m >= GEMM_M) return;
  if (GEMM_N % TILE_N != 0 && n >= GEMM_N) return;
  const INDEX offset = (INDEX)corner.matrix * D_STRIDE + m * D_LEADING + n;
  GLOBAL Output* to = outputs.d + offset;
#define FINISH(i, part) Finish(outputs, offset + i, m, n + i, sum.part)
#if GEMM_N % 4 != 0 || D_LEADING % 4 != 0 || D_STRIDE % 4 != 0
  to[0] = FINISH(0, x);
  if (n + 1 < GEMM_N) to[1] = FINISH(1, y);
  if (n + 2 < GEMM_N) to[2] = FINISH(2, z);
  if (n + 3 < GEMM_N) to[3] = FINISH(3, w);
#elif OUTPUT_TYPE == DATA_TYPE_F32
  *(GLOBAL float4*)to = FLOAT4(FINISH(0, x), FINISH(1, y), FINISH(2, z), FINISH(3, w));
#else
  uint2 bits;
  bits.x = FINISH(0, x) | (u32)FINISH(1, y) << 16;
  bits.y = FINISH(2, z) | (u32)FINISH(3, w) << 16;
  *(GLOBAL uint2*)to = bits;
#endif
}
