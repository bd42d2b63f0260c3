/* A device copy that waits for seconds in its stream, behind work that has no record. */
#include "handles.cuh"

#include <unistd.h>

constexpr size_t BYTES = 32 << 20;
constexpr int WAIT_US = 1800000;

static void hold(cudaStream_t stream)
{
    CHECK(cudaLaunchHostFunc(
        stream, [](void *) { usleep(WAIT_US); }, nullptr));
}

int main()
{
    start_cuda();
    Stream stream = new_stream();
    DeviceMemory source = new_device_memory(BYTES), target = new_device_memory(BYTES);
    scenario("eager", [&] {
        hold(stream);
        CHECK(cudaMemcpyAsync(target, source, BYTES, cudaMemcpyDeviceToDevice, stream));
    });
    scenario("replayed", [&] {
        Graph graph = new_graph();
        Node node;
        CHECK(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, target, source, BYTES,
                                       cudaMemcpyDeviceToDevice));
        Executable executable = instantiate(graph);
        replay(executable, stream);
        hold(stream);
        replay(executable, stream);
    });
    report();
}
