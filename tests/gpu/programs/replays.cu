/* Many replays, for the modes that trace only some of them or time them as a whole.
 *
 * With the argument crowded, other work is being launched or is still running meanwhile. */
#include "conditional.cuh"
#include "spin.cuh"

#include <atomic>

template <int Tag> __global__ void long_running(unsigned *runs, unsigned long long duration_ns)
{
    spin_for(duration_ns);
    atomicAdd(&runs[Tag], 1);
}

static void two_executables()
{
    Stream stream = new_stream();
    Executable often = instantiate(chain({"often_head", "often_body", "often_tail"}));
    Executable seldom = instantiate(chain({"seldom"}));
    for (int i = 0; i < 40; i++) {
        Range range("request");
        launch("prepare", stream);
        replay(often, stream);
        if (i % 2 == 0)
            replay(seldom, stream);
    }
}

static void back_to_back()
{
    replay(instantiate(chain({"head", "tail"})), new_stream(), 40);
}

static void beside_threads()
{
    std::atomic<int> finished{0};
    const std::vector<std::string> names = {"replaying", "north", "east", "south"};
    in_threads(names.size(), [&](int i) {
        Range outer("beside_threads"), inner(names[i]);
        Stream stream = new_stream();
        if (i == 0) {
            Executable executable = instantiate(chain({"head", "tail"}));
            for (int round = 0; round < 20 || (finished < 3 && round < 5000); round++)
                replay(executable, stream, 10);
            return;
        }
        for (int round = 0; round < 2000; round++) {
            Range range("round");
            launch(names[i], stream);
            if (round % 8 == 0)
                std::this_thread::sleep_for(std::chrono::microseconds(200 * i));
        }
        finished++;
        CHECK(cudaStreamSynchronize(stream));
    });
}

/* Four kernels of 20 ms each are running or queued while the replays go on. */
static void beside_long_kernels()
{
    Stream slow = new_stream(), fast = new_stream();
    claim_tag("long_running", "slow"); /* a scenario's first tag is 0 */
    Executable executable = instantiate(chain({"head", "tail"}));
    for (int i = 0; i < 4; i++) {
        long_running<0><<<1, 1, 0, slow>>>(device_runs, 20'000'000);
        CHECK(cudaGetLastError());
        replay(executable, fast, 50);
    }
    CHECK(cudaStreamSynchronize(slow));
}

/* A loop of four such kernels runs while the replays go on. */
static void beside_a_long_loop()
{
    Stream slow = new_stream(), fast = new_stream();
    claim_tag("long_running", "slow");
    Graph graph = new_graph();
    Condition condition = new_condition(graph, {1, 1, 1, 0}, 1);
    cudaGraph_t body = add_conditional(graph, cudaGraphCondTypeWhile, 1, condition, {}).bodies[0];
    unsigned long long duration_ns = 20'000'000;
    void *arguments[] = {&device_runs, &duration_ns};
    cudaKernelNodeParams params = {
        reinterpret_cast<void *>(long_running<0>), dim3(1), dim3(1), 0, arguments, nullptr};
    Node node;
    CHECK(cudaGraphAddKernelNode(&node, body, nullptr, 0, &params));
    add_decision(body, "again", condition, {node});
    Executable loop = instantiate(graph), executable = instantiate(chain({"head", "tail"}));
    launch_graph(loop, slow);
    while (cudaStreamQuery(slow) == cudaErrorNotReady) {
        cudaGetLastError();
        replay(executable, fast, 50);
    }
}

int main(int argc, char **argv)
{
    start_cuda();
    SCENARIO(two_executables);
    SCENARIO(back_to_back);
    if (argc > 1 && std::string(argv[1]) == "crowded") {
        SCENARIO(beside_long_kernels);
        SCENARIO(beside_a_long_loop);
        SCENARIO(beside_threads); /* last, as the records then stay on */
    }
    report();
}
