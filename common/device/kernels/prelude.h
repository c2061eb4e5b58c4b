// Put before every portable kernel. It maps the few words that differ onto HIP, CUDA and OpenCL C.
// The compiler defines TUNER_WAVE and one of TUNER_HIP, TUNER_CUDA and TUNER_OPENCL.

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;

#ifdef TUNER_OPENCL

typedef long i64;
typedef unsigned long u64;

#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
// PoCL gives each block its own local memory only where the kernel itself names it. In a function
// that is not inlined, the optimiser may name it directly, and blocks on other threads then share
// it.
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
// SHARED declares a block's memory, and LOCAL qualifies a pointer into it.
#define SHARED __local
#define LOCAL __local
#define RESTRICT restrict

#define THREAD ((u32)get_local_id(0))
#define BLOCK_X ((u32)get_group_id(0))
#define BLOCK_Y ((u32)get_group_id(1))
#define BLOCK_Z ((u32)get_group_id(2))
#define BLOCKS_X ((u32)get_num_groups(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define ATOMIC_ADD(pointer, value) atomic_add(pointer, value)
#define ATOMIC_MIN(pointer, value) atomic_min(pointer, value)
#define FLOAT_FROM_BITS(bits) as_float(bits)
#define BITS_OF_FLOAT(value) as_uint(value)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define TUNER_HAS_DOUBLE 1
#endif

#else

typedef long long i64;
typedef unsigned long long u64;

#define KERNEL(threads) extern "C" __global__ __launch_bounds__(threads) void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define SHARED __shared__
#define LOCAL
#define RESTRICT __restrict__

#define THREAD ((u32)threadIdx.x)
#define BLOCK_X ((u32)blockIdx.x)
#define BLOCK_Y ((u32)blockIdx.y)
#define BLOCK_Z ((u32)blockIdx.z)
#define BLOCKS_X ((u32)gridDim.x)
#define BARRIER() __syncthreads()

#define ATOMIC_ADD(pointer, value) atomicAdd(pointer, value)
#define ATOMIC_MIN(pointer, value) atomicMin(pointer, value)
#define FLOAT_FROM_BITS(bits) __uint_as_float(bits)
#define BITS_OF_FLOAT(value) __float_as_uint(value)

#define TUNER_HAS_DOUBLE 1

#endif

#ifdef TUNER_OPENCL
#define FLOAT4(x, y, z, w) ((float4)(x, y, z, w))
#define FMA(a, b, c) fma(a, b, c)
#else
#define FLOAT4(x, y, z, w) make_float4(x, y, z, w)
#define FMA(a, b, c) fmaf(a, b, c)
#endif

// For a launch that overlaps. Every thread awaits before it reads anything but weights, writes
// anything, or returns. The next step may start once every block has admitted it or ended.
#if defined(TUNER_CUDA) && __CUDA_ARCH__ >= 900
#define AWAIT_EARLIER_STEPS() asm volatile("griddepcontrol.wait;" ::: "memory")
#define ADMIT_NEXT_STEP() asm volatile("griddepcontrol.launch_dependents;")
#else
#define AWAIT_EARLIER_STEPS() ((void)0)
#define ADMIT_NEXT_STEP() ((void)0)
#endif

#define PRAGMA(words) _Pragma(#words)
#define UNROLL PRAGMA(unroll)
#define UNROLL_BY(count) PRAGMA(unroll(count))
#define NO_UNROLL UNROLL_BY(1)
#define CEIL_DIV(a, b) (((a) + (b)-1) / (b))
