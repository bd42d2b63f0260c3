/* A copy or a memset, and then a new graph's first launch, as after filling a static input. With a
 * pause between the two, a tracer has flushed the transfer's record by then. */
#include "handles.cuh"

#include <functional>
#include <unistd.h>

constexpr size_t SMALL = 128, LARGE = 32 << 20;
constexpr int REPLAYS = 3, LONGER_THAN_A_FLUSH_US = 250000;

int main()
{
    start_cuda();
    Stream stream = new_stream();
    DeviceMemory source = new_device_memory(LARGE), input = new_device_memory(LARGE);
    PinnedMemory host = new_pinned_memory(SMALL);
    auto copy = [&](void *from, size_t bytes) {
        return cudaMemcpyAsync(input, from, bytes, cudaMemcpyDefault, stream);
    };
    const std::map<std::string, std::function<cudaError_t()>> transfers = {
        {"small", [&] { return copy(source, SMALL); }},
        {"large", [&] { return copy(source, LARGE); }},
        {"upload", [&] { return copy(host, SMALL); }},
        {"peer", [&] { return cudaMemcpyPeerAsync(input, 0, source, 0, SMALL, stream); }},
        {"pitched",
         [&] {
             return cudaMemcpy2DAsync(input, 512, source, 256, SMALL, 4, cudaMemcpyDefault, stream);
         }},
        {"memset", [&] { return cudaMemsetAsync(input, 0, SMALL, stream); }},
    };
    for (int pause_us : {0, LONGER_THAN_A_FLUSH_US})
        for (const auto &transfer : transfers)
            scenario(transfer.first + (pause_us ? "_flushed" : ""), [&] {
                Executable graph = instantiate(chain({"first", "second", "third"}));
                CHECK(transfer.second());
                usleep(pause_us);
                for (int i = 0; i < REPLAYS; i++) {
                    replay(graph, stream);
                    usleep(1000);
                }
            });
    report();
}
