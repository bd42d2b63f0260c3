/* A loop with no ranges that times its own parts with the host's clock. The GPU has nothing to do
 * in the first three:
 *
 *   host         2 ms of the program's own work
 *   graph_build  a capture that takes 3 ms, and an update from it
 *   alloc        an allocation and a free
 *   launch       200 empty kernels
 *   sync         a replay of 2 ms, and the wait for it
 *
 * Its facts are the mean of each, and of the whole step, after the warm-up. */
#include "handles.cuh"
#include "spin.cuh"
#include "stopwatch.cuh"

constexpr int WARM_UP = 2, STEPS = 60, EMPTY_KERNELS = 200, NODES = 4;
constexpr long long HOST_NS = 2'000'000, CAPTURE_NS = 3'000'000, REPLAY_NS = 2'000'000;

__global__ void empty_kernel()
{
}

__global__ void spin_kernel()
{
    spin_for(REPLAY_NS / NODES);
}

static Graph capture_slowly(cudaStream_t stream)
{
    return capture(stream, [&] {
        for (int i = 0; i < NODES; i++) {
            work_on_host(CAPTURE_NS / NODES);
            spin_kernel<<<1, 1, 0, stream>>>();
        }
    });
}

static void step(cudaGraphExec_t executable, cudaStream_t stream, Stopwatch &watch)
{
    work_on_host(HOST_NS);
    watch.lap("host");

    update(executable, capture_slowly(stream));
    watch.lap("graph_build");

    new_device_memory(256 << 20);
    watch.lap("alloc");

    for (int i = 0; i < EMPTY_KERNELS; i++)
        empty_kernel<<<1, 1, 0, stream>>>();
    launch_graph(executable, stream);
    watch.lap("launch");

    CHECK(cudaStreamSynchronize(stream));
    watch.lap("sync");
}

static void idle_parts()
{
    Stream stream = new_stream();
    Executable executable = instantiate(capture_slowly(stream));
    Stopwatch warm_up;
    for (int i = 0; i < WARM_UP; i++)
        step(executable, stream, warm_up);
    Stopwatch watch;
    for (int i = 0; i < STEPS; i++)
        step(executable, stream, watch);
    watch.report_means(STEPS);
    fact("replay_ns", REPLAY_NS);
}

int main()
{
    start_cuda();
    unscoped_scenario("idle_parts", idle_parts);
    report();
}
