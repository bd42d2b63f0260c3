/* A graph whose kernels may start before their predecessors end: early_start serial|programmatic.
 *
 * A kernel of 160 us leads six equal layers. A layer prepares for 80 us, waits for its input, and
 * works for 160 us. A serial replay thus takes 1600 us. With programmatic launch each layer
 * prepares while the one before it works, and a replay takes 1120 us, although the kernels' own
 * durations then add up to 2080 us. */
#include "handles.cuh"
#include "spin.cuh"
#include "stopwatch.cuh"

constexpr int WARM_UP = 2, STEPS = 100, LAYERS = 6;
constexpr long long PREPARE_NS = 80'000, WORK_NS = 160'000;

__global__ void stage(long long prepare_ns)
{
    spin_for(prepare_ns);
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    spin_for(WORK_NS);
}

static void launch_stage(long long prepare_ns, bool may_start_early, cudaStream_t stream)
{
    cudaLaunchAttribute early = {cudaLaunchAttributeProgrammaticStreamSerialization};
    early.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config = {1, 1, 0, stream, &early, may_start_early ? 1u : 0u};
    CHECK(cudaLaunchKernelEx(&config, stage, prepare_ns));
}

static void run_steps(cudaGraphExec_t executable, cudaStream_t stream, int steps, Stopwatch &watch)
{
    for (int i = 0; i < steps; i++) {
        replay(executable, stream);
        watch.lap("step");
    }
}

static void early_start(bool is_programmatic)
{
    Stream stream = new_stream();
    Executable executable = instantiate(capture(stream, [&] {
        launch_stage(0, false, stream);
        for (int i = 0; i < LAYERS; i++) {
            Range range("layer " + std::to_string(i));
            launch_stage(PREPARE_NS, is_programmatic, stream);
        }
    }));
    Stopwatch warm_up;
    run_steps(executable, stream, WARM_UP, warm_up);
    Stopwatch watch;
    run_steps(executable, stream, STEPS, watch);
    watch.report_means(STEPS);
}

int main(int argc, char **argv)
{
    start_cuda();
    unscoped_scenario("early_start",
                      [&] { early_start(argc > 1 && std::string(argv[1]) == "programmatic"); });
    report();
}
