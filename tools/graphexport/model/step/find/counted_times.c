#include "model/step/find/counted_times.h"

#include <stdlib.h>

enum {
    MAX_LAUNCH_LATENCY_NS = 1000000 /* work that starts later than this has waited in a queue */
};

static bool is_counted(const struct event *event)
{
    return event->type == EVENT_REPLAY && event->detail == LAUNCH_COUNTED;
}

/* Scales the times of the counted replays in `part`, so that the last one ends at `end_ns`. None
 * starts before its launch. */
static void replays_fit(struct events *events, struct turn part, int64_t end_ns)
{
    int64_t first_ns = events->items[part.first].start_ns;
    int64_t length_ns = events->items[part.end - 1].end_ns - first_ns;
    double factor = length_ns > 0 ? fmax((double)(end_ns - first_ns), 0) / (double)length_ns : 0;
    for (struct event *event = &events->items[part.first]; event < events->items + part.end;
         event++) {
        if (!is_counted(event) || !is_known(event->end_ns))
            continue;
        event->start_ns = later_ns(
            first_ns + (int64_t)(factor * (double)(event->start_ns - first_ns)), event->host_ns);
        event->end_ns = later_ns(first_ns + (int64_t)(factor * (double)(event->end_ns - first_ns)),
                                 event->start_ns);
    }
}

void counted_times_estimate(struct events *events)
{
    int64_t *last_ns = memory_array(events->trace->graph_count, sizeof *last_ns); /* by graph */
    int64_t busy_until_ns = UNKNOWN;
    struct turn queued = {0}; /* the counted replays since the last measured event */
    for (size_t i = 0; i < events->count; i++) {
        struct event *event = &events->items[i];
        const struct node *node = event_node(events, i);
        if (is_counted(event) && is_known(event->host_ns)) {
            event->start_ns = later_ns(event->host_ns, busy_until_ns);
            event->end_ns = event->start_ns + (node->target ? last_ns[node->target->index] : 0);
            busy_until_ns = event->end_ns = earlier_ns(event->end_ns, 2 * STEP_MAX_NS);
            queued = (struct turn){queued.end ? queued.first : i, i + 1};
            continue;
        }
        if (!is_known(event->end_ns) || !event_is_work_or_sync(events, i))
            continue;
        bool is_work = event_is_work(events, i);
        int64_t done_ns = is_work ? event->start_ns : event->end_ns;
        int64_t asked_ns = known_or(is_work ? event->host_ns : event->start_ns, done_ns);
        if (queued.end && (done_ns < busy_until_ns || done_ns - asked_ns > MAX_LAUNCH_LATENCY_NS)) {
            replays_fit(events, queued, done_ns);
            busy_until_ns = done_ns;
        }
        queued = (struct turn){0};
        if (is_work)
            busy_until_ns = event->end_ns;
        if (node->target)
            last_ns[node->target->index] = event->end_ns - event->start_ns;
    }
    free(last_ns);
}
