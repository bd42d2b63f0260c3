// The tests know the line numbers of the files in this folder.
template <typename T> __device__ __forceinline__ T square(T value)
{
    return value * value;
}

template <typename T> __device__ __forceinline__ T ratio(T top, T bottom)
{
    T squared = square(top);
    return squared / square(bottom);
}
