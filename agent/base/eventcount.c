#include "base/eventcount.h"

#include "base/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

void eventcount_notify(struct eventcount *eventcount)
{
    atomic_fetch_add(&eventcount->sequence, 1);
    syscall(SYS_futex, &eventcount->sequence, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void eventcount_wait(struct eventcount *eventcount, unsigned seen, int64_t timeout_ns)
{
    struct timespec timeout = {timeout_ns / SECOND_NS, timeout_ns % SECOND_NS};
    syscall(SYS_futex, &eventcount->sequence, FUTEX_WAIT_PRIVATE, seen, &timeout, NULL, 0);
}

void eventcount_sleep(int64_t duration_ns)
{
    struct eventcount never_notified = {0};
    eventcount_wait(&never_notified, 0, duration_ns);
}
