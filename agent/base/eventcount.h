/* A counter that threads can sleep on. Unlike a condition variable it needs no lock, so it is safe
 * across fork and in an exit from a signal handler. */
#ifndef AGENT_BASE_EVENTCOUNT_H
#define AGENT_BASE_EVENTCOUNT_H

#include <stdatomic.h>
#include <stdint.h>

struct eventcount {
    atomic_uint sequence;
};

static inline unsigned eventcount_read(struct eventcount *eventcount)
{
    return atomic_load(&eventcount->sequence);
}

void eventcount_notify(struct eventcount *eventcount);

/* Returns once the count differs from `seen`, after `timeout_ns`, or early. */
void eventcount_wait(struct eventcount *eventcount, unsigned seen, int64_t timeout_ns);

/* A wait that nothing notifies. Unlike nanosleep(), it is no cancellation point. */
void eventcount_sleep(int64_t duration_ns);

#endif
