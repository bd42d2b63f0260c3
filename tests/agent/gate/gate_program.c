/* A program for strict_driver.c: gate_program [sandbox] HABIT. It prints how often CUPTI was
 * finalized. */
#include "base/driver_gate.h"

#include <cuda.h>
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <graphagent.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int strict_finalize_count(void);
void strict_let_another_hold_cupti(bool is_held);
void strict_load_module(const void *cubin, size_t size);

typedef __typeof__(&cuLaunchKernel) launcher;

extern const launcher strict_private_launch;

enum {
    WINDOW_COUNT = 40,
    SETTLING_STEPS = 8000, /* of 0.2 ms at least, so they outlast the first window */
};

static atomic_bool must_end;

static void launch(launcher function, unsigned blocks)
{
    function((CUfunction)1, blocks, 1, 1, 1, 1, 7, 8, (CUstream)9, (void **)10, (void **)11);
}

static void step(launcher function)
{
    graphagent_push_brick("step", 0);
    launch(function, 1);
    graphagent_pop();
}

static void run_steps(int count)
{
    for (int i = 0; i < count; i++)
        step(cuLaunchKernel);
}

static void run_until_finalized(int times)
{
    while (strict_finalize_count() < times)
        step(cuLaunchKernel);
}

static launcher as_launcher(void *address)
{
    launcher function;
    memcpy(&function, &address, sizeof function);
    return function;
}

static void *keep_launching(void *function)
{
    graphagent_push_layer(0);
    for (unsigned i = 0; !must_end; i++) {
        bool captures = i % 16 == 0;
        if (captures)
            cuStreamBeginCapture(NULL, CU_STREAM_CAPTURE_MODE_RELAXED);
        step(as_launcher(function));
        if (captures)
            cuStreamEndCapture(NULL, NULL);
    }
    graphagent_pop();
    return NULL;
}

/* Each finds the function in another way. */
static void threads(void)
{
    void *found[3] = {dlsym(RTLD_DEFAULT, "cuLaunchKernel"),
                      dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel")};
    cuGetProcAddress("cuLaunchKernel", &found[2], 13000, 0, NULL);
    pthread_t all[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&all[i], NULL, keep_launching, found[i]);
    run_until_finalized(WINDOW_COUNT);
    must_end = true;
    for (int i = 0; i < 3; i++)
        pthread_join(all[i], NULL);
}

static void plain(void)
{
    run_steps(SETTLING_STEPS);
}

static void leave_once(void)
{
    run_until_finalized(1);
    run_steps(500);
}

static void leave_thrice(void)
{
    run_until_finalized(3);
    run_steps(3000);
}

/* Only a later call of the program's ends the kernel. */
static void endless_kernel(void)
{
    for (int i = 1; i <= 3; i++) {
        run_until_finalized(2 * i);
        run_steps(20 * i);
        launch(cuLaunchKernel, 0);
        run_steps(300);
        cuStreamWriteValue32(NULL, 0, 0, 0);
    }
    run_until_finalized(10);
}

static void forbid_membarrier(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter))
        abort();
}

static void sandbox(void)
{
    forbid_membarrier();
    plain();
}

static void *call_once(void *unused)
{
    cuStreamWriteValue32(NULL, 0, 0, 0);
    return unused;
}

/* So many come and go first that the gate has no flag left for the last. */
static void late_threads(void)
{
    for (int i = 0; i < 1100; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, call_once, NULL);
        pthread_join(thread, NULL);
    }
    threads();
}

static void conditional(void)
{
    cuGraphConditionalHandleCreate(NULL, NULL, NULL, 0, 0);
    plain();
}

/* Loads a made-up cubin, with no more than the note that a kernel calls cudaLaunchDevice. */
static void child_kernels(void)
{
    static const struct cubin {
        Elf64_Ehdr header;
        Elf64_Shdr sections[4];
        Elf64_Sym symbols[2];
        uint32_t externs[2];
        char names[40];
    } cubin = {
#define PLACE(member) .sh_offset = offsetof(struct cubin, member), .sh_size = sizeof cubin.member
        {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB},
         .e_machine = EM_CUDA,
         .e_shoff = offsetof(struct cubin, sections),
         .e_shentsize = sizeof(Elf64_Shdr),
         .e_shnum = 4,
         .e_shstrndx = 1},
        {{0},
         {.sh_type = SHT_STRTAB, PLACE(names)},
         {.sh_type = SHT_SYMTAB, PLACE(symbols), .sh_link = 1},
         {.sh_name = 1, .sh_type = SHT_LOPROC, PLACE(externs)}},
        {{0}, {.st_name = sizeof "\0.nv.info.parent"}},
        {0x00040f04, 1},
        "\0.nv.info.parent\0cudaLaunchDevice",
    };
    strict_load_module(&cubin, sizeof cubin);
    plain();
}

static void bypass(void)
{
    step(strict_private_launch);
    plain();
}

static void another_tool(void)
{
    strict_let_another_hold_cupti(true);
    run_until_finalized(1);
    run_steps(500);
    strict_let_another_hold_cupti(false);
    run_until_finalized(2);
}

static void on_request(void)
{
    run_until_finalized(1);
    graphagent_push_brick("open", 0);
    for (int i = 2; i <= 3; i++) {
        graphagent_enable();
        launch(cuLaunchKernel, 1);
        graphagent_disable();
        while (strict_finalize_count() < i)
            usleep(1000);
    }
    graphagent_pop();
}

static void *start_the_agent(void *unused)
{
    graphagent_is_enabled();
    return unused;
}

/* With no injection, one thread attaches while another starts recording. */
static void race_to_start(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, start_the_agent, NULL);
    usleep(20000);
    graphagent_enable();
    run_steps(10);
    pthread_join(thread, NULL);
}

static struct driver_gate *gate;
static atomic_bool is_closed;
static atomic_int early_count; /* of calls that ended behind the closed gate */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void call(int unused)
{
    (void)unused;
    launch(cuLaunchKernel, 1);
    early_count += is_closed;
}

/* Closes the gate as the agent does, and needs the mutex meanwhile. */
static void *close_gate(void *main_thread)
{
    gate->close();
    is_closed = true;
    usleep(100000);
    if (main_thread)
        pthread_kill(*(pthread_t *)main_thread, SIGUSR1);
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    usleep(100000);
    is_closed = false;
    gate->open();
    return NULL;
}

static pthread_t start_closing(pthread_t *signalled)
{
    pthread_t closer;
    gate = dlsym(RTLD_DEFAULT, DRIVER_GATE_SYMBOL);
    pthread_create(&closer, NULL, close_gate, signalled);
    while (!is_closed)
        usleep(1000);
    return closer;
}

/* These two run with no agent, and print how many calls passed the closed gate. */
static void call_in_handler(void)
{
    pthread_t self = pthread_self();
    signal(SIGUSR1, call);
    pthread_t closer = start_closing(&self);
    call(0);
    pthread_join(closer, NULL);
    exit(printf("%d\n", early_count) < 0);
}

/* As a constructor does with the loader's lock. */
static void call_with_lock(void)
{
    pthread_mutex_lock(&mutex);
    pthread_t closer = start_closing(NULL);
    for (int i = 0; i < 20; i++)
        call(0);
    pthread_mutex_unlock(&mutex);
    call(0);
    pthread_join(closer, NULL);
    exit(printf("%d\n", early_count) < 0);
}

int main(int argc, char **argv)
{
#define HABIT(function)     \
    {                       \
#function, function \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } habits[] = {HABIT(threads),         HABIT(plain),          HABIT(endless_kernel),
                  HABIT(conditional),     HABIT(bypass),         HABIT(another_tool),
                  HABIT(on_request),      HABIT(race_to_start),  HABIT(leave_once),
                  HABIT(call_in_handler), HABIT(call_with_lock), HABIT(child_kernels),
                  HABIT(sandbox),         HABIT(late_threads),   HABIT(leave_thrice)};
    if (argc == 3) { /* the gate is loaded anew, and finds the call forbidden */
        forbid_membarrier();
        execl(argv[0], argv[0], argv[2], NULL);
    }
    cuInit(0);
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
        if (argc == 2 && strcmp(argv[1], habits[i].name) == 0)
            habits[i].run();
    printf("%d\n", strict_finalize_count());
    return 0;
}
