/* Programs for --mode window: windows HABIT. Each runs until a file named `end` appears in its
 * folder, checks every result against the host's, and prints how many were wrong. */
#include "scenario.cuh"

#include <atomic>
#include <chrono>
#include <random>
#include <unistd.h>

using word = unsigned long long;

constexpr int LAYERS = 4, LANES = 128;

__host__ __device__ word mix(word value, word key)
{
    return (value ^ key) * 6364136223846793005ULL + 1;
}

/* Named so that the naming rules take them for a transformer's. */
#define MIXING_KERNEL(name)                                \
    extern "C" __global__ void name(word *state, word key) \
    {                                                      \
        state[threadIdx.x] = mix(state[threadIdx.x], key); \
    }
MIXING_KERNEL(embedding)
MIXING_KERNEL(rms_norm)
MIXING_KERNEL(gemm_qkv)
MIXING_KERNEL(flash_attention)
MIXING_KERNEL(gemm_out)
MIXING_KERNEL(argmax)

__global__ void wait_for(volatile unsigned *flag)
{
    while (!*flag)
        __nanosleep(10000);
}

static std::atomic<long> step_count, wrong_count;

static bool is_told(const char *file)
{
    return access(file, F_OK) == 0;
}

/* A stream, with a state that every kernel changes and that the host follows. */
class Decoder
{
  public:
    struct Graph {
        cudaGraphExec_t exec = nullptr;
        word key = 0;
    };

    Decoder()
    {
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        CHECK(cudaMalloc(&state, 2 * BYTES));
        CHECK(cudaMallocHost(&result, BYTES));
        CHECK(cudaMemsetAsync(state, 0, BYTES, stream));
    }

    /* Updates the graph if it exists. */
    void build(Graph &graph, const std::string &scope, word key, int pause_us = 0)
    {
        Range range(scope);
        cudaGraph_t captured;
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
        issue(graph.key = key);
        usleep(pause_us);
        CHECK(cudaStreamEndCapture(stream, &captured));
        cudaGraphExecUpdateResultInfo outcome;
        CHECK(graph.exec ? cudaGraphExecUpdate(graph.exec, captured, &outcome)
                         : cudaGraphInstantiate(&graph.exec, captured));
        CHECK(cudaGraphDestroy(captured));
    }

    static void destroy(Graph &graph)
    {
        CHECK(cudaGraphExecDestroy(std::exchange(graph.exec, nullptr)));
    }

    void replay(const Graph &graph)
    {
        CHECK(cudaGraphLaunch(graph.exec, stream));
        follow(graph.key);
    }

    void run_eagerly(word key)
    {
        issue(key);
        follow(key);
    }

    void check()
    {
        CHECK(cudaMemcpyAsync(result, state, BYTES, cudaMemcpyDeviceToHost, stream));
        CHECK(cudaStreamSynchronize(stream));
        wrong_count += result[0] != expected || result[LANES - 1] != expected;
        expected = result[0];
        step_count++;
    }

  private:
    static constexpr size_t BYTES = LANES * sizeof(word);

    void issue(word key)
    {
        embedding<<<1, LANES, 0, stream>>>(state, key);
        for (int layer = 0; layer < LAYERS; layer++)
            for (auto kernel : {rms_norm, gemm_qkv, flash_attention, gemm_out})
                kernel<<<1, LANES, 0, stream>>>(state, key);
        CHECK(cudaMemcpyAsync(state + LANES, state, BYTES, cudaMemcpyDeviceToDevice, stream));
        CHECK(cudaMemsetAsync(state, 0, BYTES, stream));
        CHECK(cudaMemcpyAsync(state, state + LANES, BYTES, cudaMemcpyDeviceToDevice, stream));
        argmax<<<1, LANES, 0, stream>>>(state, key);
        CHECK(cudaGetLastError());
    }

    void follow(word key)
    {
        for (int i = 0; i < 2 + 4 * LAYERS; i++)
            expected = mix(expected, key);
    }

    cudaStream_t stream;
    word *state, *result, expected = 0;
};

/* When the file `change` appears, it changes all graphs but one, with equal kernels. Each replay
 * lies under the name of the scope that its graph was last built in. */
static void changes()
{
    Range range("serve");
    Decoder decoder;
    std::map<std::string, Decoder::Graph> graphs;
    for (const char *name : {"kept", "replaced", "outdated"})
        decoder.build(graphs[name], name, 1);
    while (!is_told("end")) {
        if (graphs.count("replaced") && is_told("change")) {
            Decoder::destroy(graphs["replaced"]);
            decoder.build(graphs["successor"], "successor", 2);
            decoder.build(graphs["updated"] = graphs["outdated"], "updated", 3);
            decoder.build(graphs["added"], "added", 4);
            graphs.erase("replaced");
            graphs.erase("outdated");
            unlink("change");
        }
        Range step("step");
        for (const auto &[name, graph] : graphs) {
            Range use("use " + name);
            decoder.replay(graph);
        }
        decoder.check();
    }
}

static void churn(unsigned seed)
{
    std::minstd_rand random(seed);
    Decoder decoder;
    std::vector<Decoder::Graph> graphs(4);
    std::vector<std::string> names(graphs.size());
    while (!is_told("end")) {
        for (int depth = random() % 8 ? 1 : 16; depth > 0; depth--) {
            size_t index = random() % graphs.size();
            if (graphs[index].exec && random() % 16 == 0)
                Decoder::destroy(graphs[index]);
            if (!graphs[index].exec || random() % 8 == 0) {
                names[index] = random() % 2 ? "left" : "right";
                decoder.build(graphs[index], names[index], random(), random() % 4 ? 0 : 3000);
            }
            Range use("use " + names[index]);
            decoder.replay(graphs[index]);
        }
        if (random() % 4 == 0)
            decoder.run_eagerly(random());
        decoder.check();
        usleep(random() % 4 ? 0 : random() % 10000);
    }
}

/* Makes short calls at any moment. */
static void poll(unsigned seed)
{
    std::minstd_rand random(seed);
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    for (; !is_told("end"); usleep(random() % 5000))
        CHECK(cudaStreamQuery(stream));
}

/* Threads that build, update and destroy graphs, some with deep queues or long captures. */
static void threads()
{
    std::vector<std::thread> all;
    for (unsigned seed = 1; seed <= 5; seed++)
        all.emplace_back(seed <= 3 ? churn : poll, seed);
    for (auto &thread : all)
        thread.join();
}

/* When the file `change` appears, it launches a kernel that ends only at the host's word. */
static void endless()
{
    Decoder decoder;
    Decoder::Graph graph;
    decoder.build(graph, "decode", 1);
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    device_runs[0] = 1;
    wait_for<<<1, 1, 0, stream>>>(device_runs); /* loads it, which may wait for the device */
    CHECK(cudaStreamSynchronize(stream));
    while (!is_told("end")) {
        if (device_runs[0] && is_told("change")) {
            device_runs[0] = 0;
            wait_for<<<1, 1, 0, stream>>>(device_runs);
            unlink("change");
        }
        decoder.replay(graph);
        decoder.check();
    }
    device_runs[0] = 1;
}

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> habits = {
        {"changes", changes}, {"threads", threads}, {"endless", endless}};
    if (argc != 2 || !habits.count(argv[1])) {
        fprintf(stderr, "usage: windows HABIT\n");
        return 2;
    }
    CHECK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
    start_cuda();
    habits.at(argv[1])();
    CHECK(cudaDeviceSynchronize());
    printf("{\"steps\":%ld,\"wrong\":%ld}\n", step_count.load(), wrong_count.load());
}
