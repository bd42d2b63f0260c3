#include "queue/deferred_ranges.h"

#include "queue/queue.h"

#include <sys/param.h>

atomic_int_fast64_t deferred_ranges_until_ns;

void deferred_ranges_enable(bool is_enabled)
{
    atomic_store(&deferred_ranges_until_ns, is_enabled ? INT64_MAX : clock_now_ns());
}

void deferred_ranges_queue(struct deferred_ranges *deferred)
{
    int64_t now_ns = clock_now_ns(), until_ns = atomic_load(&deferred_ranges_until_ns);
    for (size_t i = 0; i < deferred->count; i++) {
        struct event event = {EVENT_RANGE_PUSH, .range = deferred->ranges[i].range};
        event.range.start_ns = MIN(now_ns, until_ns);
        queue_push_text(&event, deferred->names + deferred->ranges[i].name);
    }
    deferred->count = deferred->used_bytes = 0;
}
