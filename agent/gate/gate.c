#include "gate/gate.h"

#include "base/clock.h"
#include "gate/lock_owner.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <stdalign.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Past this a call goes on regardless, since whoever closed the gate must be waiting for it. */
#define MAX_WAIT_NS (10 * SECOND_NS)
#define RECHECK_NS (5 * MILLISECOND_NS)

enum {
    FLAG_COUNT = 1024, /* each serves one thread for good; later threads make no fast calls */
    CACHE_LINE_BYTES = 64,
};

_Atomic(pid_t) gate_closing_process;
_Thread_local struct gate_thread gate_thread;

static _Atomic(pid_t) closing_thread;
static struct eventcount opened;
static atomic_int capture_count;
static atomic_int busy_count; /* the open captures, and the calls under way that are not fast */

static struct {
    alignas(CACHE_LINE_BYTES) atomic_bool is_in_fast_call;
} flags[FLAG_COUNT];
static atomic_int taken_flag_count;
static atomic_bool has_membarrier;

static bool membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

/* Registering takes milliseconds once the process has a second thread. */
__attribute__((constructor)) static void allow_fast_calls(void)
{
    int host_errno = errno;
    has_membarrier = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
    errno = host_errno;
}

static void take_flag(void)
{
    int index = atomic_load(&taken_flag_count);
    while (index < FLAG_COUNT &&
           !atomic_compare_exchange_weak(&taken_flag_count, &index, index + 1))
        continue;
    if (index < FLAG_COUNT)
        gate_thread.is_in_fast_call = &flags[index].is_in_fast_call;
}

void gate_note_hazard(const char *hazard)
{
    const char *none = NULL;
    atomic_compare_exchange_strong(&driver_gate.hazard, &none, hazard);
}

static bool is_busy(void)
{
    if (has_membarrier && !membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) {
        gate_note_hazard("the program has forbidden membarrier(2)");
        return true;
    }
    for (int i = 0; i < atomic_load(&taken_flag_count); i++)
        if (atomic_load(&flags[i].is_in_fast_call))
            return true;
    return atomic_load(&busy_count);
}

static void close_gate(void)
{
    gate_thread.has_closed = true;
    atomic_store(&closing_thread, (pid_t)syscall(SYS_gettid));
    atomic_store(&gate_closing_process, getpid());
}

static void open_gate(void)
{
    gate_thread.has_closed = false;
    atomic_store(&gate_closing_process, 0);
    eventcount_notify(&opened);
}

static bool is_in_call(void)
{
    return gate_thread.depth > 0;
}

struct driver_gate driver_gate = {
    .close = close_gate, .open = open_gate, .is_in_call = is_in_call, .is_busy = is_busy};

extern struct driver_gate exported_gate __asm__(DRIVER_GATE_SYMBOL)
    __attribute__((alias("driver_gate"), visibility("default")));

static void count(int change, bool is_exclusive)
{
    atomic_fetch_add(&busy_count, change);
    if (is_exclusive)
        atomic_fetch_add(&driver_gate.exclusive_count, change);
}

/* Another thread may have ended this one's capture. */
static bool must_wait(void)
{
    pid_t process = atomic_load(&gate_closing_process);
    return process && !gate_thread.has_closed &&
           !(gate_thread.capture_count > 0 && atomic_load(&capture_count) > 0) &&
           process == getpid();
}

/* A library's constructor calls with the loader's lock, which attaching needs. */
static void wait_until_open(bool is_exclusive)
{
    int host_errno = errno;
    for (int64_t deadline_ns = clock_now_ns() + MAX_WAIT_NS;;) {
        unsigned seen = eventcount_read(&opened);
        if (!must_wait() || clock_now_ns() > deadline_ns ||
            lock_owner_blocks(atomic_load(&closing_thread)))
            break;
        count(-1, is_exclusive);
        eventcount_wait(&opened, seen, RECHECK_NS);
        count(1, is_exclusive);
    }
    errno = host_errno;
}

/* A Dekker handshake: this counts itself and then looks at the gate, and whoever closes the gate
 * does the reverse, so at least one sees the other. A waiting thread is not yet in its call, so the
 * calls of its signal handlers wait too. */
void gate_enter(bool is_exclusive)
{
    if (!gate_thread.is_in_fast_call && has_membarrier)
        take_flag();
    count(1, is_exclusive);
    if (gate_thread.depth == 0 && must_wait())
        wait_until_open(is_exclusive);
    gate_thread.depth++;
}

void gate_leave(bool is_exclusive)
{
    gate_thread.depth--;
    count(-1, is_exclusive);
}

void gate_begin_capture(void)
{
    gate_thread.capture_count++;
    atomic_fetch_add(&capture_count, 1);
    count(1, true);
}

void gate_end_capture(void)
{
    gate_thread.capture_count -= gate_thread.capture_count > 0;
    int open_count = atomic_load(&capture_count);
    while (open_count > 0 &&
           !atomic_compare_exchange_weak(&capture_count, &open_count, open_count - 1))
        continue;
    if (open_count > 0)
        count(-1, true);
}
