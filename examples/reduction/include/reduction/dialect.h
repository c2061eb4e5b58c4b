// The words that differ between HIP and OpenCL.
#pragma once

#ifdef __OPENCL_VERSION__
#define DEVICE static inline
#define SHARED_POINTER __local
#define THREAD_INDEX get_local_id(0)
#define SYNCHRONIZE() barrier(CLK_LOCAL_MEM_FENCE)
#else
#define DEVICE static __device__ inline
#define SHARED_POINTER
#define THREAD_INDEX threadIdx.x
#define SYNCHRONIZE() __syncthreads()
#endif
