// Adds the parts of a tile that several blocks hold. The order of the additions is fixed, so every
// run gives the same bits. Every thread calls BeginSum first. FinishSum takes its OWNED vectors,
// and returns true if it has left the block's share of the whole sums in their place.
// SUM_PARAMETERS are the buffers that a method needs, and `inbox` is its shared memory.

#define SHARES_TILES (SPLITS > 1 || STREAM)

#if !SHARES_TILES || SUM == SUM_BY_CLUSTER
#define SUM_PARAMETERS
#define SUM_ARGUMENTS
#elif SUM == SUM_BY_LAUNCH
#define SUM_PARAMETERS , GLOBAL float4* parts
#define SUM_ARGUMENTS , parts
#else
#define SUM_PARAMETERS , GLOBAL float4 *parts, GLOBAL u32 *arrivals
#define SUM_ARGUMENTS , parts, arrivals
#endif

#if SUM == SUM_BY_CLUSTER
#define SUM_ATTRIBUTES __cluster_dims__(1, SPLITS, 1)
// A block's shared memory may be written only once that block has started.
FUNCTION void BeginSum() { asm volatile("barrier.cluster.arrive.relaxed;"); }
#else
#define SUM_ATTRIBUTES
FUNCTION void BeginSum() {}
#endif

#if !SHARES_TILES

FUNCTION bool FinishSum(float4* owned, Stretch stretch, LOCAL float4* inbox) { return true; }

#elif SUM == SUM_BY_CLUSTER

// The blocks of a cluster run at the same time and can write each other's shared memory. Each
// receives one share of the tile from all of them, and adds it up. SPLITS must divide VECTORS.
FUNCTION bool FinishSum(float4* owned, Stretch stretch, float4* inbox) {
  asm volatile("barrier.cluster.wait;" ::: "memory");
  UNROLL for (int i = 0; i < OWNED; ++i) {
    if (!IN_RANGE(i, VECTORS)) continue;
    const u32 vector = THREAD + i * THREADS;
    u32 to;
    asm("mapa.shared::cluster.u32 %0, %1, %2;"
        : "=r"(to)
        : "r"(SharedAddress(inbox + BLOCK_Y * SHARE + vector % SHARE)), "r"(vector / SHARE));
    asm volatile("st.shared::cluster.v4.f32 [%0], {%1, %2, %3, %4};" ::"r"(to), "f"(owned[i].x),
                 "f"(owned[i].y), "f"(owned[i].z), "f"(owned[i].w));
  }
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  UNROLL for (int i = 0; i < FINALS; ++i) {
    if (IN_RANGE(i, SHARE)) owned[i] = AddStrided(inbox + THREAD + i * THREADS, SPLITS, SHARE);
  }
  return true;
}

#else

// Sets `count` sums to those of the vectors first + THREAD + i * THREADS.
FUNCTION void AddParts(float4* sums, int count, GLOBAL const float4* from, Parts parts, u32 first) {
  from += (u64)parts.first * VECTORS + first + THREAD;
  UNROLL for (int i = 0; i < count; ++i) {
    if (IN_RANGE(i, VECTORS)) sums[i] = from[i * THREADS];
  }
  UNROLL_BY(STREAM ? 1 : 32) for (u32 part = 1; part < parts.count; ++part) {
    UNROLL for (int i = 0; i < count; ++i) {
      if (IN_RANGE(i, VECTORS)) sums[i] = Add4(sums[i], from[part * VECTORS + i * THREADS]);
    }
  }
}

#if SUM == SUM_BY_LAUNCH

// A second launch, on a grid of the shared tiles by OWNED. It is the only way on OpenCL 1.2, which
// does not make one block's writes visible to another before the launch ends.
KERNEL(THREADS) SumParts(OUTPUT_PARAMETERS, GLOBAL float4* parts M_PARAMETER) {
  const u32 first = BLOCK_Y * THREADS;
  const Spot spot = SpotOf(TileAt(WHOLE_TILES + BLOCK_X, ROWS_OF_D), first, 0);
  AWAIT_EARLIER_STEPS();
  ADMIT_NEXT_STEP();
  if (first + THREAD >= VECTORS) return;
  Extras extras;
  LoadExtras(&extras, OUTPUTS, spot);
  float4 sum;
  AddParts(&sum, 1, parts, PartsOf(BLOCK_X), first);
  StoreSpot(OUTPUTS, spot, &extras, sum);
}

#else

// Whether all other blocks of the tile have arrived, in which case their writes are visible. No
// block waits, and the count wraps to 0 for the next launch.
FUNCTION bool ArrivesLast(u32* count, u32 others, u32* earlier) {
#if defined(TUNER_CUDA) && __CUDA_ARCH__ >= 700
  // PTX's barriers are cumulative, so one thread can release and acquire for its whole block.
  BARRIER();
  if (THREAD == 0) {
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(*earlier)
                 : "l"(count), "r"(others)
                 : "memory");
  }
  BARRIER();
#else
  __threadfence();
  BARRIER();
  if (THREAD == 0) *earlier = atomicInc(count, others);
  BARRIER();
  // On gfx942 this also empties the cache, so only the block that will read pays for it.
  if (*earlier == others) __threadfence();
#endif
  return *earlier == others;
}

#endif

FUNCTION bool FinishSum(float4* owned, Stretch stretch, LOCAL float4* inbox SUM_PARAMETERS) {
  if (stretch.parts.count == 1) return true;
  GLOBAL float4* part = parts + (u64)stretch.part * VECTORS;
  UNROLL for (int i = 0; i < OWNED; ++i) {
    if (IN_RANGE(i, VECTORS)) part[THREAD + i * THREADS] = owned[i];
  }
#if SUM == SUM_BY_LAUNCH
  return false;
#else
  if (!ArrivesLast(arrivals + stretch.shared, stretch.parts.count - 1, (u32*)inbox)) return false;
  AddParts(owned, OWNED, parts, stretch.parts, 0);
  return true;
#endif
}

#endif
