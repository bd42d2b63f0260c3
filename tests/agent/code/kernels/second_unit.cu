#include "inlined.cuh"

extern __device__ float apart(float value);

extern "C" __global__ void linked(long *x)
{
    x[0] = ratio(x[1], x[2]) + (long)apart((float)x[3]);
}
