/* A counter that threads can sleep on. Unlike a condition variable it needs no lock, so it is safe
 * across fork and in an exit from a signal handler. */
#ifndef AGENT_BASE_EVENTCOUNT_H
#define AGENT_BASE_EVENTCOUNT_H

#include <stdatomic.h>
#include <stdint.h>

struct bell {
    atomic_uint rings;
};

static inline unsigned bell_rings(struct bell *bell)
{
    return atomic_load(&bell->rings);
}

void bell_ring(struct bell *bell);

/* Returns once the count differs from `seen`, after `timeout_ns`, or early. */
void bell_wait(struct bell *bell, unsigned seen, int64_t timeout_ns);

#endif
