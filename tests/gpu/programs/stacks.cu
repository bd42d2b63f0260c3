// nvcc: -g
// Launches from known host functions and lines, eagerly and during a capture.
#include <cstdio>

extern "C" __global__ void eager_kernel(float *x)
{
    x[0] = 1;
}

extern "C" __global__ void captured_kernel(float *x)
{
    x[1] = 2;
}

static int attend_line, step_line, capture_line, main_line, sync_lines[2];

namespace model
{

static inline __attribute__((always_inline)) void attend(float *x, cudaStream_t stream)
{
    eager_kernel<<<1, 1, 0, stream>>>(x), attend_line = __LINE__;
}

__attribute__((noinline)) void step(float *x, cudaStream_t stream)
{
    attend(x, stream), step_line = __LINE__;
    cudaMemsetAsync(x, 0, 8, stream);
}

__attribute__((noinline)) cudaGraph_t capture(float *x, cudaStream_t stream)
{
    cudaGraph_t graph;
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    captured_kernel<<<1, 1, 0, stream>>>(x), capture_line = __LINE__;
    cudaStreamEndCapture(stream, &graph);
    return graph;
}

} // namespace model

int main()
{
    float *x;
    cudaStream_t stream;
    cudaGraphExec_t executable;
    cudaMalloc(&x, 8);
    cudaStreamCreate(&stream);
    for (int i = 0; i < 100; i++)
        model::step(x, stream), main_line = __LINE__;
    cudaStreamSynchronize(stream), sync_lines[0] = __LINE__;
    cudaGraphInstantiate(&executable, model::capture(x, stream));
    cudaGraphLaunch(executable, stream);
    cudaStreamSynchronize(stream), sync_lines[1] = __LINE__;
    printf("{\"attend\": %d, \"step\": %d, \"capture\": %d, \"main\": %d, \"syncs\": [%d, %d]}\n",
           attend_line, step_line, capture_line, main_line, sync_lines[0], sync_lines[1]);
    return cudaGetLastError();
}
