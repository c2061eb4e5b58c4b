// A fragment as two of PTX's mma.m16n8k16, for sm_80 and later.

#define WAVE_M 8
#define WAVE_N 4

#if INPUT_TYPE == DATA_TYPE_F16
#define MMA_TYPES ".f32.f16.f16"
#else
#define MMA_TYPES ".f32.bf16.bf16"
#endif
#define SUM_OPERANDS(sum) "+f"((sum).x), "+f"((sum).y), "+f"((sum).z), "+f"((sum).w)

// Four squares of 8 x 8. Each group of eight lanes names the lines of one.
typedef uint4 Fragment;

FUNCTION Places PlacesInFragments(u32 row, u32 column, u32 term, u32 lane) {
  const u32 line = lane % 8, low = lane / 8 % 2 * 8, high = lane / 16 * 8;
  Places places;
  places.a =
      A_K_MAJOR ? A_Place(row + low + line, term + high) : A_Place(term + high + line, row + low);
  places.b = B_K_MAJOR ? B_Place(column + high + line, term + low)
                       : B_Place(term + low + line, column + high);
  return places;
}

#define LDMATRIX(form, to, from)                                                          \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(to.x), "=r"(to.y), "=r"(to.z), "=r"(to.w)                           \
               : "r"(SharedAddress(from)))

FUNCTION Fragment ReadFragment(const char* from, bool k_major) {
  Fragment fragment;
  if (k_major) {
    LDMATRIX("", fragment, from);
  } else {
    LDMATRIX(".trans", fragment, from);
  }
  return fragment;
}

FUNCTION Fragment ReadA(char* tile, u32 place, u32 rows, u32 terms) {
  return ReadFragment(A_At(tile, place, rows, terms), A_K_MAJOR);
}

FUNCTION Fragment ReadB(char* tile, u32 place, u32 rows, u32 terms) {
  return ReadFragment(B_At(tile, place, rows, terms), B_K_MAJOR);
}

#define MMA(sum, a, b0, b1)                                                  \
  asm("mma.sync.aligned.m16n8k16.row.col" MMA_TYPES                          \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : SUM_OPERANDS(sum)                                                    \
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1))

FUNCTION void MultiplyFragments(float4* sums, Fragment a, Fragment b) {
  MMA(sums[0], a, b.x, b.y);
  MMA(sums[1], a, b.z, b.w);
}

// The instruction leaves a lane two columns of two rows in each half of the fragment. Neighbours
// trade halves, and then each has four columns of those rows.
FUNCTION void EndFragment(float4* sums) {
  const bool odd = THREAD % 2;
  const float4 left = sums[0], right = sums[1];
  const float x = __shfl_xor_sync(~0u, odd ? left.x : right.x, 1);
  const float y = __shfl_xor_sync(~0u, odd ? left.y : right.y, 1);
  const float z = __shfl_xor_sync(~0u, odd ? left.z : right.z, 1);
  const float w = __shfl_xor_sync(~0u, odd ? left.w : right.w, 1);
  sums[0] = FLOAT4(odd ? x : left.x, odd ? y : left.y, odd ? right.x : x, odd ? right.y : y);
  sums[1] = FLOAT4(odd ? z : left.z, odd ? w : left.w, odd ? right.z : z, odd ? right.w : w);
}

FUNCTION u32 RowInFragment(u32 item, u32 lane) { return item * 8 + lane / 4; }
FUNCTION u32 ColumnInFragment(u32 item, u32 lane) { return lane % 2 * 8 + lane / 2 % 2 * 4; }
