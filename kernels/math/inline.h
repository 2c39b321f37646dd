#pragma once

// These mark a function that both the host and a CUDA thread may call.
#ifdef __CUDACC__
#define WICK_INLINE __host__ __device__ __forceinline__
#define WICK_OUT_OF_LINE __host__ __device__ __noinline__
#else
#define WICK_INLINE [[gnu::always_inline]] inline
#define WICK_OUT_OF_LINE [[gnu::noinline]]
#endif
