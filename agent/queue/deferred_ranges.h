/* Pushed ranges, while no tracer is attached. Most are popped again before one comes back, so a
 * thread keeps its open ones to itself, and queues them only when an event needs them.
 *
 * Reading the clock would double their cost. So they start at the last moment that they can have:
 * when they are queued, or when deferring ended. */
#ifndef AGENT_QUEUE_DEFERRED_RANGES_H
#define AGENT_QUEUE_DEFERRED_RANGES_H

#include "event/event.h"

#include <stdatomic.h>
#include <string.h>

enum {
    MAX_DEFERRED_RANGES = 32,
    DEFERRED_NAME_BYTES = 2048,
};

/* One thread's, outermost first. */
struct deferred_ranges {
    size_t count, used_bytes;
    struct deferred_range {
        struct event_range range;
        size_t name; /* its offset */
    } ranges[MAX_DEFERRED_RANGES];
    char names[DEFERRED_NAME_BYTES];
};

extern atomic_int_fast64_t deferred_ranges_until_ns; /* INT64_MAX while deferring is enabled */

/* For all threads. */
void deferred_ranges_enable(bool is_enabled);

/* Leaves none. */
void deferred_ranges_queue(struct deferred_ranges *deferred);

/* Returns the range for the caller to fill in. If this gives NULL, or deferred_ranges_pop() false,
 * the caller must queue the deferred ranges and then its own event. */
static inline struct event_range *deferred_ranges_push(struct deferred_ranges *deferred,
                                                       const char *name)
{
    if (atomic_load_explicit(&deferred_ranges_until_ns, memory_order_relaxed) != INT64_MAX || !name)
        return NULL;
    size_t room = DEFERRED_NAME_BYTES - deferred->used_bytes, size = strnlen(name, room) + 1;
    if (deferred->count == MAX_DEFERRED_RANGES || size > room)
        return NULL;
    struct deferred_range *added = &deferred->ranges[deferred->count++];
    added->name = deferred->used_bytes;
    deferred->used_bytes += size;
    memcpy(deferred->names + added->name, name, size);
    return &added->range;
}

static inline bool deferred_ranges_pop(struct deferred_ranges *deferred,
                                       const struct domain *domain)
{
    if (!deferred->count || deferred->ranges[deferred->count - 1].range.domain != domain)
        return false;
    deferred->used_bytes = deferred->ranges[--deferred->count].name;
    return true;
}

#endif
