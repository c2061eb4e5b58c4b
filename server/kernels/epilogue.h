// Turns sums into D = ACTIVATION(ALPHA * sum + BETA * C + bias), in fp32, and rounds them once.
// With NORMALIZED it also writes relu(scale * D + shift). ALPHA, BETA, the two kinds of bias,
// ACTIVATION and NORMALIZED each take part only if they are defined. It works on four columns at a
// time:
//
//   D_COLUMN_STEP  elements from one column to the next
//   WHOLE_FOURS    whether the columns come in whole fours
//   D_WIDE         whether each four are also neighbours, and aligned for one store

#define ACTIVATION_RELU 1
#define ACTIVATION_GELU 2
#define ACTIVATION_GELU_TANH 3
#define ACTIVATION_SILU 4
#define ACTIVATION_RELU6 5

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
#ifdef NORMALIZED
#define IF_NORMALIZED(...) __VA_ARGS__
#else
#define IF_NORMALIZED(...)
#endif

typedef struct {
  GLOBAL Output* d;
  IF_C(GLOBAL const Output* c;)
  IF_BIAS(GLOBAL const Output* bias;)
  IF_NORMALIZED(GLOBAL Output* normalized; GLOBAL const Output* scale; GLOBAL const Output* shift;)
} Outputs;

// A kernel's first parameters, and their Outputs. No kernel that overlaps marks a pointer RESTRICT,
// which would let the compiler move its loads above AWAIT_EARLIER_STEPS.
#define OUTPUT_PARAMETERS                                                              \
  GLOBAL Output* d IF_C(, GLOBAL const Output* c) IF_BIAS(, GLOBAL const Output* bias) \
      IF_NORMALIZED(, GLOBAL Output* normalized, GLOBAL const Output* scale,           \
                    GLOBAL const Output* shift)
#define OUTPUTS MakeOutputs(d IF_C(, c) IF_BIAS(, bias) IF_NORMALIZED(, normalized, scale, shift))

FUNCTION Outputs MakeOutputs(OUTPUT_PARAMETERS) {
  const Outputs outputs = {d IF_C(, c) IF_BIAS(, bias) IF_NORMALIZED(, normalized, scale, shift)};
  return outputs;
}

// Four columns of one row of D, of which the first `columns` exist.
typedef struct {
  INDEX offset;
  // Into the vectors that have a value for each row, or for each column.
  INDEX row;
  u32 column;
  bool has_row;
  int columns;
} Spot;

FUNCTION void StoreOutputs(GLOBAL Output* to, int count, float4 x) {
#if D_WIDE
  *(GLOBAL Output4*)to = NarrowOutputs(x);
#else
  const INDEX step = D_COLUMN_STEP;
  to[0] = TO_OUTPUT(x.x);
  if (WHOLE_FOURS || count > 1) to[step] = TO_OUTPUT(x.y);
  if (WHOLE_FOURS || count > 2) to[2 * step] = TO_OUTPUT(x.z);
  if (WHOLE_FOURS || count > 3) to[3 * step] = TO_OUTPUT(x.w);
#endif
}

// What a spot needs beside its sums. Loading is apart from storing so that the loads of many spots
// can be in flight together, or while the sums are made.
typedef struct {
  Output4 c, bias, scale, shift;
} Extras;

#if defined(BETA) || defined(BIAS_ROWS) || defined(BIAS_COLUMNS) || defined(NORMALIZED)
FUNCTION void LoadExtras(Extras* extras, Outputs outputs, Spot spot) {
#define BY_COLUMN(vector) LoadOutputs(outputs.vector + spot.column, WHOLE_FOURS, 1, spot.columns)
  IF_C(extras->c = LoadOutputs(outputs.c + spot.offset, D_WIDE, D_COLUMN_STEP,
                               spot.has_row ? spot.columns : 0);)
#if defined(BIAS_ROWS)
  extras->bias = LoadOutputs(outputs.bias + spot.row, false, 0, spot.has_row ? 1 : 0);
#elif defined(BIAS_COLUMNS)
  extras->bias = BY_COLUMN(bias);
#endif
  IF_NORMALIZED(extras->scale = BY_COLUMN(scale); extras->shift = BY_COLUMN(shift);)
}
#else
#define LoadExtras(extras, outputs, spot)
#endif

FUNCTION float Relu(float x) { return x < 0 ? 0 : x; }

FUNCTION float Finish(float x IF_C(, float c) IF_BIAS(, float bias)) {
#ifdef ALPHA
  x *= ALPHA;
#endif
  IF_C(x = FMA(BETA, c, x);)
  IF_BIAS(x += bias;)
#if ACTIVATION == ACTIVATION_RELU
  x = Relu(x);
#elif ACTIVATION == ACTIVATION_RELU6
  x = x > 6 ? 6 : Relu(x);
#elif ACTIVATION == ACTIVATION_GELU
  x *= 0.5f + 0.5f * erf(x * 0.70710678f);
#elif ACTIVATION == ACTIVATION_GELU_TANH
  x *= 0.5f + 0.5f * tanh(x * (0.79788456f + 0.035677408f * x * x));
#elif ACTIVATION == ACTIVATION_SILU
  x *= 0.5f + 0.5f * tanh(0.5f * x);
#endif
  return x;
}

FUNCTION void StoreSpot(Outputs outputs, Spot spot, const Extras* extras, float4 sum) {
  if (!spot.has_row || spot.columns <= 0) return;
  IF_C(const float4 c = WidenOutputs(extras->c);)
  IF_BIAS(const float4 bias = WidenOutputs(extras->bias);)
#define FINISH(i) Finish(sum.i IF_C(, c.i) IF_BIAS(, bias.i))
  const float4 result = FLOAT4(FINISH(x), FINISH(y), FINISH(z), FINISH(w));
  StoreOutputs(outputs.d + spot.offset, spot.columns, result);
#ifdef NORMALIZED
  const float4 scale = WidenOutputs(extras->scale), shift = WidenOutputs(extras->shift);
#define NORMALIZE(i) Relu(FMA(scale.i, result.i, shift.i))
  StoreOutputs(outputs.normalized + spot.offset, spot.columns,
               FLOAT4(NORMALIZE(x), NORMALIZE(y), NORMALIZE(z), NORMALIZE(w)));
#endif
}
