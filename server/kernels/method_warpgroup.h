// Hopper's `wgmma`, with which four waves multiply 64 rows straight from shared memory, while they
// do other work. Its sums lie as those of `mma` do. It needs the target sm_90a, SWIZZLE, lines of
// at least 128 bytes, and one wave across the tile.

#define REGISTERS_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define REGISTERS_32 \
  REGISTERS_16 ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define REGISTERS_64                                                                 \
  REGISTERS_32                                                                       \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define REGISTERS_128                                                              \
  REGISTERS_64                                                                     \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76"              \
  ", %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89"              \
  ", %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102"           \
  ", %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115" \
  ", %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"
#define SUMS_16(s) \
  SUM_OPERANDS((s)[0]), SUM_OPERANDS((s)[1]), SUM_OPERANDS((s)[2]), SUM_OPERANDS((s)[3])
#define SUMS_32(s) SUMS_16(s), SUMS_16(s + 4)
#define SUMS_64(s) SUMS_32(s), SUMS_32(s + 8)
#define SUMS_128(s) SUMS_64(s), SUMS_64(s + 16)

// The columns of one instruction.
#if TILE_N % 256 == 0
#define SPAN 256
#define SPAN_TEXT "256k16" MMA_TYPES " {" REGISTERS_128 "}, %128, %129, 1, 1, 1, %130, %131;"
#define SPAN_SUMS SUMS_128
#elif TILE_N % 128 == 0
#define SPAN 128
#define SPAN_TEXT "128k16" MMA_TYPES " {" REGISTERS_64 "}, %64, %65, 1, 1, 1, %66, %67;"
#define SPAN_SUMS SUMS_64
#elif TILE_N % 64 == 0
#define SPAN 64
#define SPAN_TEXT "64k16" MMA_TYPES " {" REGISTERS_32 "}, %32, %33, 1, 1, 1, %34, %35;"
#define SPAN_SUMS SUMS_32
#else
#define SPAN 32
#define SPAN_TEXT "32k16" MMA_TYPES " {" REGISTERS_16 "}, %16, %17, 1, 1, 1, %18, %19;"
#define SPAN_SUMS SUMS_16
#endif

FUNCTION Places PlacesOfThread() {
  Places places;
  places.a = A_PlaceOf(WaveRow(LANE) / 64 * 64, SLICE * THREAD_K);
  places.b = B_PlaceOf(0, SLICE * THREAD_K);
  return places;
}

// In units of 16 bytes: the address, the step between the panels of a tile that is not K-major, and
// the step between groups of eight lines. The top bits choose the swizzle of 128 bytes.
FUNCTION u64 Descriptor(const char* start) {
  return (u64)1 << 62 | (u64)(1024 / 16) << 32 | (TILE_K * 128 / 16) << 16 |
         SharedAddress(start) % (1 << 18) / 16;
}

FUNCTION void MultiplyStage(float4* sums, char* stage, Places places) {
  const u64 a = Descriptor(stage + places.a);
  const u64 b = Descriptor(stage + A_BYTES + places.b);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  UNROLL for (int k = 0; k < THREAD_K; k += 16) {
    UNROLL for (int i = 0; i < FRAGMENTS_M * TILE_N; i += SPAN) {
      asm volatile("wgmma.mma_async.sync.aligned.m64n" SPAN_TEXT
                   : SPAN_SUMS(sums + i / 8)
                   : "l"(a + A_PlaceOf(i / TILE_N * WAVES_M * 16, k) / 16),
                     "l"(b + B_PlaceOf(i % TILE_N, k) / 16), "n"(1 - A_K_MAJOR),
                     "n"(1 - B_K_MAJOR));
    }
  }
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

FUNCTION void ShowCopiesToWarpgroups() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// Leaves at most the `pending` newest stages' products in flight.
#define AWAIT_WARPGROUP(pending) \
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(pending) : "memory")

FUNCTION void AwaitSums(float4* sums) {
  AWAIT_WARPGROUP(0);
  // The compiler would otherwise be free to read them before that.
  UNROLL for (int i = 0; i < ITEMS; ++i) asm volatile("" : SUM_OPERANDS(sums[i]));
}
