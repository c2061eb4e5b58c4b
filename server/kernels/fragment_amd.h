// A fragment as CDNA's MFMA or RDNA's WMMA. These leave a lane several rows of one column, so they
// are given B first and A second, which makes that several columns of one row.

#define WAVE_M 16

// A lane holds LANE_TERMS neighbouring terms of one row. Where an instruction numbers them
// otherwise, it does so for both operands, and the sum is the same.
#if INSTRUCTION == INSTRUCTION_MFMA
#define WAVE_N 4
#define LANE_TERMS 4
#elif INSTRUCTION == INSTRUCTION_WMMA_GFX12
#define WAVE_N 2
#define LANE_TERMS 8
#else
#define WAVE_N 2
#define LANE_TERMS 16
#endif

#if INPUT_TYPE == DATA_TYPE_F32
typedef float Element;
#elif INPUT_TYPE == DATA_TYPE_F16
typedef _Float16 Element;
#else
typedef short Element;
#endif
typedef Element Fragment __attribute__((ext_vector_type(LANE_TERMS)));
typedef float Accumulator __attribute__((ext_vector_type(16 / WAVE_N)));

FUNCTION Accumulator Instruction(Fragment a, Fragment b, Accumulator c) {
#if INSTRUCTION == INSTRUCTION_MFMA && INPUT_TYPE == DATA_TYPE_F32
  UNROLL for (int i = 0; i < 4; ++i) c =
      __builtin_amdgcn_mfma_f32_16x16x4f32(a[i], b[i], c, 0, 0, 0);
  return c;
#elif INSTRUCTION == INSTRUCTION_MFMA && INPUT_TYPE == DATA_TYPE_F16
  return __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0);
#elif INSTRUCTION == INSTRUCTION_MFMA
  return __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a, b, c, 0, 0, 0);
#elif INSTRUCTION == INSTRUCTION_WMMA_GFX11 && INPUT_TYPE == DATA_TYPE_F16
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c);
#elif INSTRUCTION == INSTRUCTION_WMMA_GFX11
  return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(a, b, c);
#elif INPUT_TYPE == DATA_TYPE_F16
  return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c);
#else
  return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(a, b, c);
#endif
}

FUNCTION Places PlacesInFragments(u32 row, u32 column, u32 term, u32 lane) {
  const u32 line = lane % 16;
  term += lane / 16 * LANE_TERMS % 16;
  // On gfx11 the halves of a wave get alternate results, which this order of columns undoes.
  const u32 line_b = INSTRUCTION == INSTRUCTION_WMMA_GFX11 ? line % 2 * 8 + line / 2 : line;
  Places places;
  places.a = A_PlaceOf(row + line, term);
  places.b = B_PlaceOf(column + line_b, term);
  return places;
}

// The most terms that one read of a K-major tile takes.
#define RUN (LANE_TERMS < 8 ? LANE_TERMS : 8)
typedef Element Run __attribute__((ext_vector_type(RUN)));

#define DEFINE_READ(name, At, k_major)                                                 \
  FUNCTION Fragment name(char* tile, u32 place, u32 rows, u32 terms) {                 \
    Fragment fragment;                                                                 \
    UNROLL for (int i = 0; i < LANE_TERMS; ++i) {                                      \
      const char* from = At(tile, place, rows, terms + (k_major ? i / RUN * RUN : i)); \
      fragment[i] = k_major ? (*(const Run*)from)[i % RUN] : *(const Element*)from;    \
    }                                                                                  \
    return fragment;                                                                   \
  }
DEFINE_READ(ReadA, A_At, A_K_MAJOR)
DEFINE_READ(ReadB, B_At, B_K_MAJOR)

FUNCTION void MultiplyFragments(float4* sums, Fragment a, Fragment b) {
  Accumulator c;
  UNROLL for (int i = 0; i < 4 / WAVE_N; ++i) {
    c[4 * i] = sums[i].x;
    c[4 * i + 1] = sums[i].y;
    c[4 * i + 2] = sums[i].z;
    c[4 * i + 3] = sums[i].w;
  }
  c = Instruction(b, a, c);
  UNROLL for (int i = 0; i < 4 / WAVE_N; ++i) {
    sums[i] = FLOAT4(c[4 * i], c[4 * i + 1], c[4 * i + 2], c[4 * i + 3]);
  }
}

FUNCTION void EndFragment(float4* sums) {}

FUNCTION u32 RowInFragment(u32 item, u32 lane) { return lane % 16; }
FUNCTION u32 ColumnInFragment(u32 item, u32 lane) { return lane / 16 * (16 / WAVE_N) + item * 4; }
