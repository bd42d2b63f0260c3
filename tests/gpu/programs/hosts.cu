/* Programs that are hard to be a guest in: hosts HABIT [ARGUMENT]. Each prints one JSON object,
 * which is the same with and without a tracer. */
#include "scenario.cuh"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

constexpr int OWN_STATUS = 5, PATIENCE_S = 30;

static const char *argument = "";

__global__ void tick()
{
}

__global__ void stray(int *nowhere)
{
    *nowhere = 1;
}

static void mark(const char *scope)
{
    Range range(scope);
}

static void run_ticks(const std::string &scope, int count)
{
    Range range(scope);
    for (int i = 0; i < count; i++)
        tick<<<1, 1>>>();
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
}

static void print_stack_and_die(int number)
{
    void *frames[48];
    backtrace_symbols_fd(frames, backtrace(frames, 48), STDERR_FILENO);
    signal(number, SIG_DFL);
    raise(number);
}

/* A crash or a hang says where it happened. */
static void explain_deaths()
{
    void *frame;
    backtrace(&frame, 1); /* loads the unwinder */
    for (int number : {SIGSEGV, SIGBUS, SIGABRT, SIGALRM})
        signal(number, print_stack_and_die);
    alarm(PATIENCE_S);
}

static void simple()
{
    run_ticks("simple", 3);
    puts("{}");
}

/* The threads launch through the driver, as the runtime's own teardown is not safe from them. The
 * argument is the number of microseconds that they have. */
static void exit_while_launching()
{
    static CUcontext context;
    static cudaFunction_t function;
    static std::atomic<int> started;
    run_ticks("first", 1);
    CHECK(DRIVER(cuCtxGetCurrent)(&context));
    CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<const void *>(tick)));
    for (int i = 0; i < 8; i++) {
        cudaStream_t stream;
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        std::thread([stream, enter = DRIVER(cuCtxSetCurrent), start = DRIVER(cuLaunchKernel)] {
            enter(context);
            /* The driver starves a new stream while others launch, with no tracer too. */
            for (started++; started < 8;)
                usleep(100);
            for (;;) {
                nvtxRangePushA("racing");
                start(function, 1, 1, 1, 1, 1, 1, 0, stream, nullptr, nullptr);
                nvtxRangePop();
            }
        }).detach();
    }
    while (started < 8)
        usleep(100);
    usleep(atoi(argument));
    puts("{}");
    exit(OWN_STATUS);
}

template <typename Body> static pid_t in_child(Body body)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_S / 2);
        body();
        exit(OWN_STATUS);
    }
    return child;
}

static void forks()
{
    std::vector<pid_t> children;
    mark("before CUDA");
    children.push_back(in_child([] { run_ticks("early child", 4); }));
    run_ticks("parent", 1);

    std::atomic<bool> is_done{false};
    std::atomic<long> rounds{0};
    std::thread launcher([&] {
        in_threads(4, [&](int) {
            for (; !is_done; rounds++)
                run_ticks("thread", 10);
        });
    });
    for (int i = 0; i < 5; i++, usleep(30 * 1000)) {
        children.push_back(in_child([] { _exit(OWN_STATUS); }));
        children.push_back(in_child([] {}));
        children.push_back(in_child([] { mark("late child"); }));
    }
    children.push_back(in_child([] { execl("/proc/self/exe", "hosts", "simple", nullptr); }));
    is_done = true;
    launcher.join();

    std::vector<std::string> statuses;
    for (pid_t child : children) {
        int status;
        waitpid(child, &status, 0);
        statuses.push_back(
            std::to_string(WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status)));
    }
    run_ticks("parent", 1);
    fprintf(stderr, "thread kernels: %ld\n", 10 * rounds.load());
    printf("{\"statuses\":%s}\n", json_array(statuses).c_str());
}

/* Each new context hands out the handles of the last one again. */
static void resets()
{
    for (const char *name : {"first", "second", "third"}) {
        Range range(name);
        cudaStream_t stream;
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        CHECK(cudaStreamCreate(&stream));
        CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        tick<<<1, 1, 0, stream>>>();
        CHECK(cudaStreamEndCapture(stream, &graph));
        CHECK(cudaGraphInstantiate(&executable, graph));
        for (int i = 0; i < 3; i++)
            CHECK(cudaGraphLaunch(executable, stream));
        run_ticks("eager", 5);
        CHECK(cudaDeviceReset());
    }
    puts("{}");
}

/* The argument is the plug-in's path. */
static void plugin()
{
    int unloads = 0;
    run_ticks("host", 1);
    for (int i = 0; i < 3; i++) {
        void *library = dlopen(argument, RTLD_NOW);
        if (!library)
            throw std::runtime_error(dlerror());
        CHECK(reinterpret_cast<cudaError_t (*)()>(dlsym(library, "plugin_run"))());
        dlclose(library);
        unloads += !dlopen(argument, RTLD_NOW | RTLD_NOLOAD);
    }
    run_ticks("host", 1);
    printf("{\"unloads\":%d}\n", unloads);
}

static void sticky_error()
{
    run_ticks("good", 10);
    usleep(400 * 1000); /* CUPTI reads no times out of a broken context */
    {
        Range range("bad");
        stray<<<1, 1>>>(nullptr);
    }
    cudaError_t first = cudaDeviceSynchronize();
    usleep(300 * 1000); /* a flush meets the broken context */
    Range range("refused");
    tick<<<1, 1>>>();
    printf("{\"errors\":[\"%s\",\"%s\"]}\n", cudaGetErrorName(first),
           cudaGetErrorName(cudaGetLastError()));
    exit(OWN_STATUS);
}

static void short_threads()
{
    run_ticks("main", 1);
    for (int wave = 0; wave < 250; wave++)
        in_threads(8, [](int) {
            Range range("thread");
            tick<<<1, 1>>>();
            CHECK(cudaGetLastError());
        });
    run_ticks("main", 1);
    puts("{}");
}

/* CUDA cannot work without its own descriptors, so they are closed before and after its work. */
static void close_descriptors()
{
    mark("before CUDA");
    usleep(300 * 1000); /* the trace is open by now */
    closefrom(STDERR_FILENO + 1);
    int decoy = open("decoy", O_RDWR | O_CREAT, 0600);
    for (int i = 0; i < 16; i++)
        CHECK(dup(decoy) < 0 ? cudaErrorOperatingSystem : cudaSuccess);
    run_ticks("between", 6);
    usleep(300 * 1000);
    run_ticks("between", 6);
    struct stat status;
    fstat(decoy, &status);
    closefrom(STDERR_FILENO + 1);
    printf("{\"decoy\":%d,\"decoy_bytes\":%ld}\n", decoy, status.st_size);
}

static void flood()
{
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(cudaStreamCreate(&stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int i = 0; i < 100; i++)
        tick<<<1, 1, 0, stream>>>();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    for (int i = 0; i < 2000; i++) {
        Range range("step");
        CHECK(cudaGraphLaunch(executable, stream));
        for (int j = 0; j < 10; j++)
            tick<<<1, 1, 0, stream>>>();
    }
    run_ticks("last", 1);
    puts("{}");
}

static void deprecated_launches()
{
    cudaFunction_t function;
    run_ticks("modern", 1);
    CHECK(cudaGetFuncBySymbol(&function, reinterpret_cast<const void *>(tick)));
    auto set_block = reinterpret_cast<CUresult (*)(CUfunction, int, int, int)>(
        driver_entry("cuFuncSetBlockShape", cudaEnableLegacyStream));
    auto launch_grid = reinterpret_cast<CUresult (*)(CUfunction, int, int)>(
        driver_entry("cuLaunchGrid", cudaEnableLegacyStream));
    for (int i = 0; i < 10; i++) {
        CHECK(set_block(function, 1, 1, 1));
        CHECK(launch_grid(function, 1, 1));
    }
    CHECK(cudaDeviceSynchronize());
    puts("{}");
}

static void signal_handlers()
{
    run_ticks("simple", 3);
    std::vector<std::string> handled;
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_DFL &&
            action.sa_handler != SIG_IGN && action.sa_handler != print_stack_and_die)
            handled.push_back(std::to_string(number));
    }
    printf("{\"handled\":%s}\n", json_array(handled).c_str());
}

static std::atomic<int> callback_count;

static void count_callback(void *, int, unsigned, const void *)
{
    callback_count++;
}

/* Subscribes to the libcupti.so.13 that the argument names, as another tool would. */
static void rival(bool is_first)
{
    constexpr int DRIVER_API = 1;
    if (!is_first)
        run_ticks("before", 2);
    void *cupti = dlopen(argument, RTLD_NOW);
    if (!cupti)
        throw std::runtime_error(dlerror());
    char holder[128] = "";
    struct {
        size_t size;
        const char *name;
        char *holder;
        size_t holder_size;
    } names = {sizeof names, "the-rival", holder, sizeof holder - 1};
    using Subscribe = int (*)(void **, decltype(&count_callback), void *, void *);
    using Enable = int (*)(unsigned, void *, int);
    void *subscriber;
    int result = reinterpret_cast<Subscribe>(dlsym(cupti, "cuptiSubscribe_v2"))(
        &subscriber, count_callback, nullptr, &names);
    if (result == 0)
        reinterpret_cast<Enable>(dlsym(cupti, "cuptiEnableDomain"))(1, subscriber, DRIVER_API);
    run_ticks("after", 3);
    printf("{\"result\":%d,\"holder\":%s,\"was_called\":%d}\n", result, json_string(holder).c_str(),
           callback_count > 0);
}

static std::atomic<int> reader_kernels;
static std::atomic<int (*)(uint8_t *, size_t, unsigned **)> next_record;
constexpr unsigned CONCURRENT_KERNEL = 10;

static void give_buffer(uint8_t **bytes, size_t *size, size_t *max_records)
{
    *size = 1 << 20;
    *bytes = static_cast<uint8_t *>(malloc(*size));
    *max_records = 0;
}

static void free_buffer(CUcontext, uint32_t, uint8_t *bytes, size_t, size_t used)
{
    for (unsigned *kind = nullptr; used && next_record.load()(bytes, used, &kind) == 0;)
        reader_kernels += *kind == CONCURRENT_KERNEL;
    free(bytes);
}

template <typename... Arguments> static void call_cupti(const char *name, Arguments... arguments)
{
    void *cupti = dlopen(argument, RTLD_NOW);
    if (!cupti || reinterpret_cast<int (*)(Arguments...)>(dlsym(cupti, name))(arguments...) != 0)
        throw std::runtime_error(name);
    next_record =
        reinterpret_cast<decltype(next_record.load())>(dlsym(cupti, "cuptiActivityGetNextRecord"));
}

/* Reads CUPTI's records with no subscription, as timing helpers do. The argument is as above. */
static void read_records(int rounds, int pause_ms)
{
    call_cupti("cuptiActivityRegisterCallbacks", give_buffer, free_buffer);
    call_cupti("cuptiActivityEnable", CONCURRENT_KERNEL);
    for (int i = 0; i < rounds; i++, usleep(pause_ms * 1000)) {
        run_ticks("during", 3);
        call_cupti("cuptiActivityFlushAll", 0U);
    }
    call_cupti("cuptiActivityDisable", CONCURRENT_KERNEL);
}

static void reader(bool is_first)
{
    if (!is_first) {
        run_ticks("long before", 4);
        usleep(300 * 1000);
        run_ticks("just before", 2); /* so that a tracer's buffer is in use */
    }
    read_records(6, 150);
    printf("{\"kernels\":%d}\n", reader_kernels.load());
}

static void finalizing_reader()
{
    run_ticks("long before", 4);
    usleep(300 * 1000 + getpid() % 100 * 1000); /* any moment between a tracer's flushes */
    for (int i = 0; i < 3; i++) {
        read_records(1, 0);
        call_cupti("cuptiFinalize");
        run_ticks("after", 2);
    }
    printf("{\"kernels\":%d}\n", reader_kernels.load());
}

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> habits = {
        {"simple", simple},
        {"exit_while_launching", exit_while_launching},
        {"forks", forks},
        {"resets", resets},
        {"plugin", plugin},
        {"sticky_error", sticky_error},
        {"short_threads", short_threads},
        {"close_descriptors", close_descriptors},
        {"flood", flood},
        {"signal_handlers", signal_handlers},
        {"deprecated_launches", deprecated_launches},
        {"reader_first", [] { reader(true); }},
        {"reader_second", [] { reader(false); }},
        {"finalizing_reader", finalizing_reader},
        {"rival_first", [] { rival(true); }},
        {"rival_second", [] { rival(false); }},
    };
    if (argc < 2 || !habits.count(argv[1])) {
        fprintf(stderr, "usage: hosts HABIT [ARGUMENT]\n");
        return 2;
    }
    if (argc > 2)
        argument = argv[2];
    explain_deaths();
    habits.at(argv[1])();
}
