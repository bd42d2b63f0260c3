#include "inlined.cuh"

#ifndef FACTOR
#define FACTOR 1.2345678901234
#endif

#ifdef NEIGHBOUR
extern "C" __global__ void added(int *x)
{
    x[0] = ratio(x[1], x[2]);
}
#endif

template <typename T> __global__ void divide(T *x)
{
    T value = x[threadIdx.x];
    x[threadIdx.x] = ratio(value, x[0]);
}
template __global__ void divide<float>(float *);
template __global__ void divide<double>(double *);

__device__ __noinline__ float apart(float value)
{
    return sinf(value) + 2;
}

extern "C" __global__ void caller(float *x)
{
    __shared__ float staged[4096];
    staged[threadIdx.x] = apart(x[0]);
    __syncthreads();
    x[1] = staged[(int)x[2]];
}

extern "C" __global__ void scale(double *x)
{
    x[0] *= FACTOR;
}
