/* A preloaded library that samples the stack of a program's main thread, where perf cannot.
 *
 * It goes by elapsed time, so that waiting counts too. At exit it writes the file
 * BENCH_STACKS.<pid>, which benchmark/stacks.py reads:
 *
 *     object START END BIAS PATH    for each segment of code, in hexadecimal
 *     sample TIME_NS ADDRESS...     of CLOCK_MONOTONIC; the innermost frames are the sampler's */

#include <errno.h>
#include <execinfo.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    PERIOD_NS = 1499 * 1000, /* not round, so that it keeps in step with no other timer */
    MAX_FRAMES = 37,         /* from inside a tracer's hook, past the driver, to the program */
    MAX_SAMPLES = 1 << 18,
    SAMPLE_SIGNAL = SIGURG, /* ignored by default, so harmless if it outlives the handler */
};

static struct sample {
    int64_t time_ns;
    void *frames[MAX_FRAMES]; /* NULL past the last */
} samples[MAX_SAMPLES];
static atomic_size_t sample_count;
static pid_t sampled_process;
static sigjmp_buf after_fault;

static _Noreturn void fail(const char *what)
{
    fprintf(stderr, "stack sampler: %s: %s\n", what, strerror(errno));
    _exit(EXIT_FAILURE);
}

/* Another thread's fault recurs until the program's own handler is back. */
static void on_fault(int signal_number)
{
    (void)signal_number;
    if (syscall(SYS_gettid) == sampled_process)
        siglongjmp(after_fault, true);
}

/* Some libraries' unwind tables are wrong at some instructions, and backtrace() then faults. */
static void unwind(void **frames)
{
    struct sigaction guard = {.sa_handler = on_fault}, programs;
    sigaction(SIGSEGV, &guard, &programs);
    if (!sigsetjmp(after_fault, false)) /* the sample's handler restores the mask as it returns */
        backtrace(frames, MAX_FRAMES);
    sigaction(SIGSEGV, &programs, NULL);
}

static void take_sample(int signal_number)
{
    (void)signal_number;
    size_t index = atomic_load(&sample_count);
    if (index == MAX_SAMPLES)
        return;
    int host_errno = errno;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    samples[index].time_ns = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
    unwind(samples[index].frames);
    atomic_store(&sample_count, index + 1);
    errno = host_errno;
}

__attribute__((constructor)) static void start_sampling(void)
{
    if (!getenv("BENCH_STACKS"))
        return;
    backtrace(samples->frames, 1); /* the first call loads a library, which no handler may do */
    struct sigaction action = {.sa_handler = take_sample, .sa_flags = SA_RESTART};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    struct itimerspec period = {{0, PERIOD_NS}, {0, PERIOD_NS}};
    timer_t timer;
    if (sigaction(SAMPLE_SIGNAL, &action, NULL) || timer_create(CLOCK_MONOTONIC, &event, &timer) ||
        timer_settime(timer, 0, &period, NULL))
        fail("cannot start its timer");
    sampled_process = getpid();
}

static int write_object(struct dl_phdr_info *object, size_t size, void *file)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            fprintf(file, "object %" PRIxPTR " %" PRIxPTR " %" PRIxPTR " %s\n", start,
                    start + segment->p_memsz, object->dlpi_addr, object->dlpi_name);
    }
    return 0;
}

__attribute__((destructor)) static void write_samples(void)
{
    const char *prefix = getenv("BENCH_STACKS");
    if (!prefix || getpid() != sampled_process)
        return;
    signal(SAMPLE_SIGNAL, SIG_IGN);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.%d", prefix, (int)sampled_process);
    FILE *file = fopen(path, "w");
    if (!file)
        fail(path);
    dl_iterate_phdr(write_object, file);
    for (size_t i = 0, count = atomic_load(&sample_count); i < count; i++) {
        fprintf(file, "sample %" PRId64, samples[i].time_ns);
        for (int frame = 0; frame < MAX_FRAMES && samples[i].frames[frame]; frame++)
            fprintf(file, " %" PRIxPTR, (uintptr_t)samples[i].frames[frame]);
        fputc('\n', file);
    }
    if (fclose(file) != 0)
        fail(path);
}
