/* Keeps the GPU busy until it dies: doomed WORK DEATH FUSE_MS [early].
 *
 * The fuse is lit at the first launch, or with `early` before CUDA starts. Until then each line of
 * stdout holds the monotonic time and the number of `step` kernels that the device had finished. */
#include "scenario.cuh"
#include "spin.cuh"

#include <dlfcn.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>
#include <functional>

constexpr unsigned long long MICROSECOND_NS = 1000, MILLISECOND_NS = 1000 * MICROSECOND_NS;
constexpr unsigned long long SHORT_NS = 20 * MICROSECOND_NS, LONG_NS = 10 * MILLISECOND_NS;
constexpr unsigned long long FOREVER_NS = 60000 * MILLISECOND_NS; /* outlasts every fuse */
constexpr int GRAPH_KERNELS = 50;

static std::atomic<volatile unsigned *> finished;
static std::atomic<unsigned long long> death_ns{~0ULL};
static unsigned long long fuse_ns;
static cudaStream_t stream, side_stream;

__global__ void step(unsigned long long duration_ns, volatile unsigned *count)
{
    spin_for(duration_ns);
    *count = *count + 1;
}

__global__ void stuck(unsigned long long duration_ns)
{
    spin_for(duration_ns);
}

static unsigned long long now_ns()
{
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 * MILLISECOND_NS + now.tv_nsec;
}

static void light_fuse()
{
    unsigned long long unlit = ~0ULL;
    death_ns.compare_exchange_strong(unlit, now_ns() + fuse_ns);
}

static void die(const std::string &how)
{
    if (how == "_exit")
        _exit(7);
    if (how == "abort")
        abort();
    if (how == "segv")
        *static_cast<volatile int *>(nullptr) = 1;
    kill(getpid(), how == "term" ? SIGTERM : how == "int" ? SIGINT : SIGKILL);
}

static void report_until_death(std::string how)
{
    for (;; usleep(2000)) {
        unsigned count = finished ? *finished.load() : 0;
        dprintf(STDOUT_FILENO, "%llu %u\n", now_ns(), count);
        if (now_ns() >= death_ns)
            return die(how);
    }
}

static void launch_steps(int count, unsigned long long duration_ns)
{
    Range range("steps");
    for (int i = 0; i < count; i++)
        step<<<1, 1, 0, stream>>>(duration_ns, finished);
    CHECK(cudaGetLastError());
}

static void launch_stuck(unsigned long long duration_ns = FOREVER_NS)
{
    Range outer("outer"), inner("inner");
    stuck<<<1, 1, 0, side_stream>>>(duration_ns);
    CHECK(cudaGetLastError());
}

static cudaGraphExec_t capture(cudaStream_t origin, const std::function<void()> &body)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    body();
    CHECK(cudaStreamEndCapture(origin, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    return executable;
}

static void launch_for_ever(unsigned long long duration_ns)
{
    for (light_fuse();;)
        launch_steps(20, duration_ns);
}

static void replay_for_ever(int eager_between)
{
    cudaGraphExec_t executable = capture(stream, [] { launch_steps(GRAPH_KERNELS, SHORT_NS); });
    for (light_fuse();;) {
        Range range("replay");
        CHECK(cudaGraphLaunch(executable, stream));
        launch_steps(eager_between, SHORT_NS);
    }
}

static void warm_up()
{
    for (unsigned long long end_ns = now_ns() + 600 * MILLISECOND_NS; now_ns() < end_ns;) {
        launch_steps(100, SHORT_NS);
        CHECK(cudaStreamSynchronize(stream));
    }
}

static void slow_down()
{
    warm_up();
    launch_for_ever(LONG_NS);
}

static void hang_eagerly()
{
    warm_up();
    launch_stuck();
    launch_for_ever(SHORT_NS);
}

/* So slowly that a buffer takes a second to fill. */
static void hang_and_trickle()
{
    launch_stuck();
    for (light_fuse();; usleep(1500))
        launch_steps(1, SHORT_NS);
}

static void hang_and_replay()
{
    launch_stuck();
    replay_for_ever(10);
}

/* Two million records, as fast as they can be made. */
static void hang_and_flood()
{
    cudaGraphExec_t executable = capture(stream, [] { launch_steps(1000, 0); });
    launch_stuck();
    for (int i = 0; i < 2000; i++) {
        Range range("replay");
        CHECK(cudaGraphLaunch(executable, stream));
        CHECK(cudaStreamSynchronize(stream));
    }
    light_fuse();
    pause();
}

static void hang_on_another_thread()
{
    warm_up();
    in_threads(1, [](int) {
        Range range("life");
        launch_stuck();
    });
    launch_for_ever(SHORT_NS);
}

static void outlast_a_long_kernel()
{
    launch_stuck(5000 * MILLISECOND_NS);
    while (cudaStreamQuery(side_stream) == cudaErrorNotReady) {
        cudaGetLastError();
        launch_steps(100, SHORT_NS);
    }
    CHECK(cudaDeviceSynchronize());
    printf("%llu %u\n", now_ns(), *finished.load());
}

static void hang_in_a_replay()
{
    cudaGraphExec_t executable = capture(side_stream, [] { launch_stuck(); });
    warm_up();
    Range range("replay");
    CHECK(cudaGraphLaunch(executable, side_stream));
    light_fuse();
    CHECK(cudaDeviceSynchronize());
}

/* The first kernel spans several flushes, and the others have not begun when main() returns. */
static void leave_running()
{
    launch_steps(1, 60 * LONG_NS);
    usleep(400 * 1000);
    launch_steps(20, LONG_NS);
}

static void leave_hung()
{
    launch_steps(20, SHORT_NS);
    CHECK(cudaStreamSynchronize(stream));
    launch_stuck();
}

/* The other thread's queue never runs dry, and would take half a minute to fill a buffer. */
static void flush_beside_a_busy_thread()
{
    std::thread([] {
        for (;; usleep(45 * 1000))
            launch_stuck(50 * MILLISECOND_NS);
    }).detach();
    usleep(200 * 1000);
    launch_steps(20, SHORT_NS);
    void *agent = dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW);
    _exit(-reinterpret_cast<int (*)()>(dlsym(agent, "graphagent_flush"))());
}

static void start()
{
    start_cuda();
    *device_runs = 0;
    finished = device_runs;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&side_stream, cudaStreamNonBlocking));
    /* Loading a kernel lazily would wait for the one that hangs. */
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, step));
    CHECK(cudaFuncGetAttributes(&attributes, stuck));
}

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> works = {
        {"short", [] { launch_for_ever(SHORT_NS); }},
        {"long", [] { launch_for_ever(LONG_NS); }},
        {"replays", [] { replay_for_ever(0); }},
        {"mixed", [] { replay_for_ever(10); }},
        {"slow_down", slow_down},
        {"hang_eagerly", hang_eagerly},
        {"hang_and_trickle", hang_and_trickle},
        {"hang_and_replay", hang_and_replay},
        {"hang_and_flood", hang_and_flood},
        {"hang_on_another_thread", hang_on_another_thread},
        {"outlast_a_long_kernel", outlast_a_long_kernel},
        {"hang_in_a_replay", hang_in_a_replay},
        {"flush_beside_a_busy_thread", flush_beside_a_busy_thread},
        {"leave_running", leave_running},
        {"leave_hung", leave_hung},
    };
    if (argc < 4 || !works.count(argv[1])) {
        fprintf(stderr, "usage: doomed WORK none|_exit|abort|segv|term|int|kill FUSE_MS [early]\n");
        return 2;
    }
    prctl(PR_SET_DUMPABLE, 0);
    signal(SIGINT, SIG_DFL); /* a shell's background jobs inherit SIG_IGN */
    fuse_ns = strtoull(argv[3], nullptr, 10) * MILLISECOND_NS;
    if (argc > 4)
        light_fuse();
    if (argv[2] != std::string("none"))
        std::thread(report_until_death, argv[2]).detach();
    Range range("life");
    start();
    works.at(argv[1])();
}
