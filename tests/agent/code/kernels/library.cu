// Deep inlining across many headers, as real kernels have it.
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>

constexpr int THREADS = 64;

extern "C" __global__ void sort(int *x)
{
    int keys[2] = {x[threadIdx.x], x[THREADS + threadIdx.x]};
    cub::BlockRadixSort<int, THREADS, 2>().Sort(keys);
    x[threadIdx.x] = cub::BlockReduce<int, THREADS>().Sum(keys);
}
