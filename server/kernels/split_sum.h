// Adds the parts of a tile that SPLITS blocks hold, and stores it. The order of the additions is
// fixed, so every run gives the same bits. Every thread calls BeginSum first and FinishSum last.
// SUM_PARAMETERS are the buffers that a method needs, and `inbox` is its shared memory.

#define SUM_BY_LAUNCH 0
#define SUM_BY_LAST_BLOCK 1
#define SUM_BY_CLUSTER 2

#if SPLITS == 1 || SUM == SUM_BY_CLUSTER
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

FUNCTION void StoreVector(Outputs outputs, u32 vector, float4 value) {
  StoreItem(outputs, vector / LANES, vector % LANES, value);
}

FUNCTION void StoreOwned(Outputs outputs, const float4* owned) {
  UNROLL for (int i = 0; i < OWNED; ++i) {
    if (IN_RANGE(i, VECTORS))
      StoreItem(outputs, SLICES * i + (SLICES == 1 ? 0 : THREAD / LANES), THREAD % LANES, owned[i]);
  }
}

#if SPLITS == 1

FUNCTION void FinishSum(Outputs outputs, float4* owned, LOCAL float4* inbox) {
  StoreOwned(outputs, owned);
}

#elif SUM == SUM_BY_CLUSTER

// The blocks of a cluster run at the same time and can write each other's shared memory. Each
// receives one share of the tile from all of them, and adds it up. SPLITS must divide VECTORS.
#define SHARE (VECTORS / SPLITS)

FUNCTION void FinishSum(Outputs outputs, float4* owned, float4* inbox) {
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
  NO_UNROLL for (u32 i = THREAD; i < SHARE; i += THREADS) {
    StoreVector(outputs, BLOCK_Y * SHARE + i, AddStrided(inbox + i, SPLITS, SHARE));
  }
}

#else

FUNCTION GLOBAL float4* PartsOfTile(GLOBAL float4* parts) {
  return parts + (u64)BLOCK_X * (SPLITS * VECTORS);
}

FUNCTION float4 AddParts(GLOBAL float4* parts, u32 vector) {
  GLOBAL const float4* from = PartsOfTile(parts) + vector;
  float4 total = from[0];
  UNROLL_BY(32) for (int split = 1; split < SPLITS; ++split) {
    total = Add4(total, from[split * VECTORS]);
  }
  return total;
}

#if SUM == SUM_BY_LAUNCH

// A second launch, on a grid of the tiles by OWNED. It is the only way on OpenCL 1.2, which does
// not make one block's writes visible to another before the launch ends.
KERNEL(THREADS) SumParts(OUTPUT_PARAMETERS, GLOBAL float4* parts) {
  const u32 vector = BLOCK_Y * THREADS + THREAD;
  if (vector < VECTORS) StoreVector(OUTPUTS, vector, AddParts(parts, vector));
}

#else

// Whether all other blocks of the tile have arrived, in which case their writes are visible. No
// block waits, and the count wraps to 0 for the next launch.
FUNCTION bool ArrivesLast(u32* count, u32* earlier) {
#if defined(TUNER_CUDA) && __CUDA_ARCH__ >= 700
  // PTX's barriers are cumulative, so one thread can release and acquire for its whole block.
  BARRIER();
  if (THREAD == 0) {
    asm volatile("atom.acq_rel.gpu.inc.u32 %0, [%1], %2;"
                 : "=r"(*earlier)
                 : "l"(count), "n"(SPLITS - 1)
                 : "memory");
  }
  BARRIER();
#else
  __threadfence();
  BARRIER();
  if (THREAD == 0) *earlier = atomicInc(count, SPLITS - 1);
  BARRIER();
  __threadfence();
#endif
  return *earlier == SPLITS - 1;
}

#endif

FUNCTION void FinishSum(Outputs outputs, float4* owned, LOCAL float4* inbox SUM_PARAMETERS) {
  GLOBAL float4* part = PartsOfTile(parts) + BLOCK_Y * VECTORS;
  UNROLL for (int i = 0; i < OWNED; ++i) {
    if (IN_RANGE(i, VECTORS)) part[THREAD + i * THREADS] = owned[i];
  }
#if SUM == SUM_BY_LAST_BLOCK
  if (!ArrivesLast(arrivals + BLOCK_X, (u32*)inbox)) return;
  UNROLL for (int i = 0; i < OWNED; ++i) {
    if (IN_RANGE(i, VECTORS)) owned[i] = AddParts(parts, THREAD + i * THREADS);
  }
  StoreOwned(outputs, owned);
#endif
}

#endif
