/* Graphs of every shape, whose kernels stamp their own start and end from %globaltimer.
 *
 * Usage: stamps REPLAYS [api | outside | crowded_out]
 *
 * Each shape is replayed REPLAYS times awaited, then REPLAYS times back to back between CUDA
 * events. Every seventh replay begins a pause of three, through cudaProfilerStop, or with `api`
 * through graphagent_disable. With `outside` there is no pause of the program's own, and it prints
 * "running" on stderr. `crowded_out` instead runs one graph among more eager kernels than CUPTI has
 * slots for.
 *
 * It prints the stamps of each kernel's scope path, and for each replay of a shape whether it lay
 * outside a pause and what the events measured. */
#include "conditional.cuh"
#include "spin.cuh"

#include <cuda_profiler_api.h>
#include <dlfcn.h>

#include <functional>

constexpr unsigned MAX_STAMPS = 1 << 20;

struct Stamp {
    unsigned long long start_ns, end_ns;
    unsigned path;
};

__device__ Stamp stamps[MAX_STAMPS];
__device__ unsigned stamp_count;

/* Lengths differ from run to run, so that one run's time cannot pass for another's. */
__device__ void run_stamped(unsigned path, unsigned length_ns, unsigned long long start_ns)
{
    unsigned index = atomicAdd(&stamp_count, 1);
    spin_for(length_ns + (index * 2654435761u >> 29) * (length_ns / 4));
    stamps[index % MAX_STAMPS] = {start_ns, global_time_ns(), path};
}

__global__ void stamped(unsigned path, unsigned length_ns)
{
    run_stamped(path, length_ns, global_time_ns());
}

__global__ void stamped_early(unsigned path, unsigned length_ns)
{
    unsigned long long start_ns = global_time_ns();
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    run_stamped(path, length_ns, start_ns);
}

__global__ void stamped_decision(unsigned path, Condition condition)
{
    unsigned long long start_ns = global_time_ns();
    Script *script = condition.script;
    cudaGraphSetConditional(condition.handle, script->values[script->cursor++ % script->length]);
    run_stamped(path, 10'000, start_ns);
}

static std::mutex lock;
static std::map<std::string, unsigned> paths;
static std::vector<std::string> replay_reports;
static int replay_count;
static std::function<void(bool)> set_recording;

static unsigned current_path()
{
    std::lock_guard<std::mutex> guard(lock);
    return paths.emplace(Range::path(), paths.size()).first->second;
}

static void run(const std::string &label, cudaStream_t stream, unsigned length_ns = 20'000)
{
    Range range(label);
    stamped<<<1, 1, 0, stream>>>(current_path(), length_ns);
    CHECK(cudaGetLastError());
}

static void run_early(const std::string &label, cudaStream_t stream)
{
    Range range(label);
    cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
    overlap.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {1, 1, 0, stream, &overlap, 1};
    CHECK(cudaLaunchKernelEx(&config, stamped_early, current_path(), 20'000u));
}

static void decide(cudaStream_t stream, Condition condition)
{
    Range range("decide");
    stamped_decision<<<1, 1, 0, stream>>>(current_path(), condition);
    CHECK(cudaGetLastError());
}

/* Every graph runs from a kernel "head" to a kernel "tail". */
template <typename Body> Graph between_head_and_tail(cudaStream_t stream, Body body)
{
    return capture(stream, [&] {
        run("head", stream);
        body();
        run("tail", stream);
    });
}

static Graph new_chain(cudaStream_t stream, const std::string &name = "link")
{
    return between_head_and_tail(stream, [&] {
        run(name + "_short", stream, 3'000);
        run(name + "_long", stream, 60'000);
    });
}

/* Adds a node by hand to the capture that `stream` is in. */
template <typename Add> void add_to_capture(cudaStream_t stream, Add add)
{
    cudaStreamCaptureStatus status;
    cudaGraph_t graph;
    const Node *last;
    size_t count;
    CHECK(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph, &last, nullptr, &count));
    Node node = add(graph, Nodes(last, last + count));
    CHECK(cudaStreamUpdateCaptureDependencies(stream, &node, nullptr, 1,
                                              cudaStreamSetCaptureDependencies));
}

/* `next` gives the executable of each replay. Only one thread may pause. */
static void drive(cudaStream_t stream, std::function<cudaGraphExec_t(int)> next, bool pauses = true)
{
    std::vector<Event> events(2 * replay_count);
    for (Event &event : events)
        CHECK(cudaEventCreate(event.out()));
    std::vector<std::string> recorded, event_ns(replay_count, "null");

    for (int i = 0; i < 2 * replay_count; i++) {
        bool is_recorded = !pauses || i % 7 < 4;
        if (pauses && (i % 7 == 0 || i % 7 == 4))
            set_recording(is_recorded);
        recorded.push_back(is_recorded ? "true" : "false");
        cudaGraphExec_t executable = next(i);
        if (i < replay_count) {
            replay(executable, stream);
            continue;
        }
        /* While this runs the host queues the rest, so the events do not time the launch call. */
        run("lead", stream, 300'000);
        CHECK(cudaEventRecord(events[2 * (i - replay_count)], stream));
        launch_graph(executable, stream);
        CHECK(cudaEventRecord(events[2 * (i - replay_count) + 1], stream));
    }
    CHECK(cudaStreamSynchronize(stream));
    if (pauses)
        set_recording(true);

    for (int i = 0; i < replay_count; i++) {
        float elapsed_ms;
        CHECK(cudaEventElapsedTime(&elapsed_ms, events[2 * i], events[2 * i + 1]));
        event_ns.push_back(std::to_string(static_cast<long long>(elapsed_ms * 1e6)));
    }
    std::lock_guard<std::mutex> guard(lock);
    replay_reports.push_back(json_string(Range::path()) + ":{\"recorded\":" + json_array(recorded) +
                             ",\"event_ns\":" + json_array(event_ns) + "}");
}

static void drive_graph(cudaStream_t stream, cudaGraph_t graph, bool pauses = true)
{
    Executable executable = instantiate(graph);
    drive(
        stream, [&](int) -> cudaGraphExec_t { return executable; }, pauses);
}

static void plain_chain(cudaStream_t stream)
{
    drive_graph(stream, new_chain(stream));
}

static void several_graphs(cudaStream_t stream)
{
    Executable often = instantiate(new_chain(stream, "often"));
    Executable seldom = instantiate(new_chain(stream, "seldom"));
    drive(stream, [&](int i) -> cudaGraphExec_t { return i % 3 ? often : seldom; });
}

static void eager_between(cudaStream_t stream)
{
    Executable executable = instantiate(new_chain(stream));
    drive(stream, [&](int) -> cudaGraphExec_t {
        run("eager", stream);
        return executable;
    });
}

static void fork_and_join(cudaStream_t stream)
{
    Stream side = new_stream();
    drive_graph(stream, between_head_and_tail(stream, [&] {
                    wait_for(side, stream);
                    run("left", stream, 50'000);
                    run("right", side);
                    wait_for(stream, side);
                }));
}

static void with_transfers(cudaStream_t stream)
{
    constexpr size_t BYTES = 1 << 16;
    DeviceMemory device = new_device_memory(BYTES);
    PinnedMemory host = new_pinned_memory(BYTES);
    drive_graph(stream, between_head_and_tail(stream, [&] {
                    CHECK(cudaMemsetAsync(device, 0, BYTES, stream));
                    run("between", stream);
                    CHECK(cudaMemcpyAsync(host, device, BYTES, cudaMemcpyDefault, stream));
                }));
}

static void with_child(cudaStream_t stream)
{
    Graph child = capture(stream, [&] {
        run("inner_first", stream);
        run("inner_second", stream);
    });
    drive_graph(stream, between_head_and_tail(stream, [&] {
                    add_to_capture(stream, [&](cudaGraph_t graph, const Nodes &after) {
                        return add_child(graph, child, after);
                    });
                }));
}

static void programmatic(cudaStream_t stream)
{
    drive_graph(stream, between_head_and_tail(stream, [&] {
                    for (const char *label : {"first", "second", "third"})
                        run_early(label, stream);
                }));
}

static void updated(cudaStream_t stream)
{
    Executable executable = instantiate(new_chain(stream, "even"));
    drive(stream, [&](int i) -> cudaGraphExec_t {
        update(executable, new_chain(stream, i % 2 ? "odd" : "even"));
        return executable;
    });
}

static void rebuilt(cudaStream_t stream)
{
    Executable executable;
    drive(stream, [&](int i) -> cudaGraphExec_t {
        if (i % 5 == 0)
            executable = instantiate(new_chain(stream));
        return executable;
    });
}

static void with_conditional(cudaStream_t stream, cudaGraphConditionalNodeType type)
{
    Stream inner = new_stream();
    new_script({}); /* the first allocates, which a capture forbids */
    auto add = [&](cudaGraph_t graph, const Nodes &after) {
        bool is_loop = type == cudaGraphCondTypeWhile;
        Condition condition = new_condition(graph, {1, 1, 0, 1, 0}, 1);
        Conditional conditional = add_conditional(graph, type, 1, condition, after);
        capture_into(conditional.bodies[0], {}, inner, [&] {
            run("body", inner);
            if (is_loop)
                decide(inner, condition);
        });
        return conditional.node;
    };
    drive_graph(stream, between_head_and_tail(stream, [&] { add_to_capture(stream, add); }));
}

static void with_if(cudaStream_t stream)
{
    with_conditional(stream, cudaGraphCondTypeIf);
}

static void with_while(cudaStream_t stream)
{
    with_conditional(stream, cudaGraphCondTypeWhile);
}

static void several_threads()
{
    constexpr int THREADS = 3;
    std::vector<Stream> streams;
    std::vector<Graph> graphs;
    const char *names[THREADS] = {"thread_north", "thread_east", "thread_south"};
    for (const char *name : names) {
        Range range(name);
        streams.push_back(new_stream());
        graphs.push_back(new_chain(streams.back()));
    }
    in_threads(THREADS, [&](int i) {
        Range range(names[i]);
        drive_graph(streams[i], graphs[i], i == 0);
    });
}

static void crowded_out(cudaStream_t stream)
{
    Executable executable = instantiate(new_chain(stream));
    drive(
        stream,
        [&](int) -> cudaGraphExec_t {
            Range range("crowd");
            for (unsigned i = 0, path = current_path(); i < 4000; i++)
                stamped<<<1, 1, 0, stream>>>(path, 2'000);
            return executable;
        },
        false);
}

static void print_facts()
{
    unsigned count;
    CHECK(cudaMemcpyFromSymbol(&count, stamp_count, sizeof count));
    if (count > MAX_STAMPS)
        throw std::logic_error("too many replays to stamp");
    std::vector<Stamp> all(count);
    CHECK(cudaMemcpyFromSymbol(all.data(), stamps, count * sizeof all[0]));

    std::vector<std::vector<std::string>> runs(paths.size());
    for (const Stamp &stamp : all)
        runs[stamp.path].push_back(json_array({std::to_string(stamp.start_ns - all[0].start_ns),
                                               std::to_string(stamp.end_ns - stamp.start_ns)}));
    std::vector<std::string> members;
    for (const auto &[path, index] : paths)
        members.push_back(json_string(path) + ":" + json_array(runs[index]));
    printf("{\"stamps\":{%s},\"replays\":{%s}}\n", join(members, ",").c_str(),
           join(replay_reports, ",").c_str());
}

static void switch_profiler(bool is_on)
{
    CHECK(is_on ? cudaProfilerStart() : cudaProfilerStop());
}

static void switch_agent(bool is_on)
{
    void *agent = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_LAZY | RTLD_NOLOAD);
    void *entry = dlsym(agent, is_on ? "graphagent_enable" : "graphagent_disable");
    if (!entry || reinterpret_cast<int (*)()>(entry)() != 0)
        throw std::runtime_error("the agent cannot be switched");
}

#define SHAPE(function) (Range(#function), function(stream))

int main(int argc, char **argv)
{
    std::string variant = argc > 2 ? argv[2] : "";
    replay_count = atoi(argv[1]);
    set_recording = variant == "api" ? switch_agent : switch_profiler;
    Stream stream = new_stream();
    set_recording(true);
    run("load", stream);
    run("origin", stream); /* ties the two clocks together */
    CHECK(cudaStreamSynchronize(stream));
    if (variant == "outside")
        fputs("running\n", stderr);

    if (variant == "crowded_out") {
        SHAPE(crowded_out);
    } else {
        SHAPE(plain_chain);
        SHAPE(several_graphs);
        SHAPE(eager_between);
        SHAPE(fork_and_join);
        SHAPE(with_transfers);
        SHAPE(with_child);
        SHAPE(programmatic);
        SHAPE(updated);
        SHAPE(rebuilt);
        SHAPE(with_if);
        SHAPE(with_while);
        several_threads();
    }
    print_facts();
}
