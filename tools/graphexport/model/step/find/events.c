#include "model/step/find/events.h"

#include "base/progress.h"
#include "model/step/data_loss.h"

#include <stdlib.h>

enum {
    MAX_RECOUNTED_EXECUTIONS = 4000000,
    MAX_UNWRITTEN_EXECUTIONS = 1000000,
};

/* Merges three tables, by their places in the order of execution ids. Each query's first columns
 * are id, node_id, scope_run_id, start_ns and duration_ns. */
struct merge {
    struct events *events;
    size_t capacity;
    struct query eager, launches, calls;
    bool has_call; /* `calls` is on a row that is not yet taken */
    struct progress progress;
};

/* NULL if the row is refused. */
static struct event *event_append(struct merge *merge, struct query *query, enum event_type type)
{
    struct events *events = merge->events;
    const struct node *node = query_node(query, 1);
    if (events->count >= UINT32_MAX - 1)
        query_refuse(query, "it holds more launches than can be read");
    if (query->failure)
        return NULL;
    const struct scope_run *run =
        events->runs ? scope_run_find(events->runs, query_integer(query, 2)) : NULL;
    int64_t start_ns = query_time_ns(query, 3, -STEP_MAX_NS);
    int64_t duration_ns = query_time_ns(query, 4, 0);
    struct event *event = &APPEND(events->items, events->count, merge->capacity);
    *event = (struct event){
        .id = query_integer(query, 0),
        .host_ns = start_ns,
        .start_ns = start_ns,
        .end_ns = end_ns_of(start_ns, duration_ns),
        .node = (uint32_t)node->index,
        .run = run ? (uint32_t)(run - events->runs->items) : NO_RUN,
        .type = (uint8_t)type,
        .lacks_time = type != EVENT_HOST_CALL && !is_known(duration_ns),
    };
    return event;
}

static void calls_take(struct merge *merge, int64_t execution_id)
{
    while (merge->has_call && query_integer(&merge->calls, 5) <= execution_id) {
        event_append(merge, &merge->calls, EVENT_HOST_CALL);
        merge->has_call = query_next(&merge->calls);
    }
}

static void eager_take(struct merge *merge, int64_t first_id, int64_t last_id)
{
    if (first_id > last_id || !merge->events->runs)
        return;
    query_bind(&merge->eager, 1, first_id);
    query_bind(&merge->eager, 2, last_id);
    while (query_next(&merge->eager)) {
        int64_t id = query_integer(&merge->eager, 0);
        calls_take(merge, id);
        struct event *event = event_append(merge, &merge->eager, EVENT_EAGER);
        if (!event)
            return;
        int64_t lead_ns = query_time_ns(&merge->eager, 5, -STEP_MAX_NS);
        event->host_ns = end_ns_of(event->start_ns, is_known(lead_ns) ? -lead_ns : UNKNOWN);
        event->duration_ns = (float)known_real(query_time_ns(&merge->eager, 4, 0));
        if (id % 1024 == 0)
            progress_update(&merge->progress, id);
    }
}

/* Returns the first execution id after it that may be eager. The ids that a replay reserved for its
 * nodes are skipped unread; a loop in a graph may take more, among those of other work. */
static int64_t launch_take(struct merge *merge, int64_t first_id)
{
    struct query *query = &merge->launches;
    calls_take(merge, first_id);
    struct event *event = event_append(merge, query, EVENT_REPLAY);
    if (!event)
        return first_id;
    int64_t last_id = query_integer(query, 6), detail = query_integer(query, 8);
    uint64_t id_count = last_id >= first_id ? (uint64_t)last_id - (uint64_t)first_id + 1 : 0;
    const struct graph *graph = merge->events->trace->nodes[event->node].target;
    event->host_ns = query_time_ns(query, 7, -STEP_MAX_NS);
    event->detail = detail == 0 ? LAUNCH_NODES : detail == 1 ? LAUNCH_WHOLE : LAUNCH_COUNTED;
    event->lacks_time &= event->detail != LAUNCH_COUNTED && graph && graph->unconditional_count > 0;
    event->execution_count = id_count < UINT32_MAX ? (uint32_t)id_count : UINT32_MAX;
    progress_update(&merge->progress, first_id);
    bool is_reserved = graph && id_count > 0 && id_count <= graph->node_count;
    return is_reserved && last_id < INT64_MAX ? last_id + 1 : first_id;
}

/* Finds the replays that lack executions, going back from the last. A trace that is only incomplete
 * lacks those of its last moments. */
static bool lost_records_mark(struct events *events, struct error *err)
{
    const struct trace *trace = events->trace;
    int64_t budget = trace_lost_times(trace) ? MAX_RECOUNTED_EXECUTIONS : MAX_UNWRITTEN_EXECUTIONS;
    struct query query = query_begin(
        trace,
        "SELECT count(*) FROM launch_rows AS l JOIN execution_rows AS e ON e.id BETWEEN "
        "l.first_execution_id AND l.last_execution_id AND e.launch_id = l.id WHERE l.id = ?");
    for (size_t i = events->count; i-- > 0 && budget > 0;) {
        struct event *event = &events->items[i];
        const struct graph *graph = event_node(events, i)->target;
        if (event->type != EVENT_REPLAY || event->detail != LAUNCH_NODES || !graph)
            continue;
        query_bind(&query, 1, event->id);
        int64_t count = query_next(&query) ? query_integer(&query, 0) : 0;
        event->lacks_time |=
            count < event->execution_count && count < (int64_t)graph->unconditional_count;
        budget -= later_ns(count, event->execution_count) + 10;
    }
    return query_end(&query, err);
}

bool events_load(struct events *events, const struct trace *trace, const struct scope_runs *runs,
                 struct error *err)
{
    *events = (struct events){.trace = trace, .runs = runs};
    int64_t last_id;
    if (!query_one_integer(trace, "SELECT max(id) FROM execution_rows", &last_id, err))
        return false;
    struct merge merge = {
        .events = events,
        .eager = query_begin(trace,
                             "SELECT id, node_id, scope_run_id, start_ns, duration_ns, "
                             "250 * lead_ticks FROM execution_rows WHERE id BETWEEN ?1 AND ?2 AND "
                             "launch_id IS NULL ORDER BY id"),
        .launches = query_begin(trace, "SELECT id, node_id, scope_run_id, start_ns, duration_ns, "
                                       "first_execution_id, last_execution_id, host_ns, detail "
                                       "FROM launch_rows ORDER BY id"),
        .calls = query_begin(trace, "SELECT id, node_id, scope_run_id, start_ns, duration_ns, "
                                    "next_execution_id FROM host_call_rows ORDER BY id"),
        .progress = progress_begin("finding the steps", later_ns(last_id, 0)),
    };
    merge.has_call = runs && query_next(&merge.calls);
    int64_t next_id = 0;
    while (query_next(&merge.launches)) {
        int64_t first_id = later_ns(query_integer(&merge.launches, 5), 0);
        eager_take(&merge, next_id, first_id - 1);
        next_id = later_ns(next_id, launch_take(&merge, first_id));
    }
    eager_take(&merge, next_id, INT64_MAX);
    calls_take(&merge, INT64_MAX);
    progress_end(&merge.progress);
    bool succeeded = query_end(&merge.eager, err);
    succeeded &= query_end(&merge.launches, err);
    succeeded &= query_end(&merge.calls, err);
    return succeeded && (!trace_has_losses(trace) || lost_records_mark(events, err));
}

bool events_have_sync(const struct events *events, struct turn turn)
{
    for (size_t i = turn.first; i < turn.end; i++) {
        const struct node *node = event_node(events, i);
        if (node->kind == NODE_SYNC ||
            (node->transfer && text_compare(node->transfer->direction, "DtoH") == 0))
            return true;
    }
    return false;
}

double events_ns(const struct events *events, struct turn turn)
{
    const struct event *first = &events->items[turn.first], *next = &events->items[turn.end];
    double ns = known_real(known_or(next->start_ns, next->host_ns)) -
                known_real(known_or(first->start_ns, first->host_ns));
    return fmax(ns, (double)(turn.end - turn.first));
}

double events_gpu_ns(const struct events *events, struct turn turn)
{
    double ns = 0;
    for (size_t i = turn.first; i < turn.end; i++) {
        const struct event *event = &events->items[i];
        if (event->type == EVENT_EAGER)
            ns += fmax(event->duration_ns, 1);
        else if (event->type == EVENT_REPLAY)
            ns += fmax(known_real(event->end_ns) - known_real(event->start_ns), 1);
    }
    return ns;
}

static int by_first_event(const void *left, const void *right)
{
    return COMPARE(((const struct turn *)left)->first, ((const struct turn *)right)->first);
}

void turns_sort(struct turns *turns, size_t first)
{
    size_t i = first + 1;
    while (i < turns->count && turns->items[i - 1].first <= turns->items[i].first)
        i++;
    if (i < turns->count)
        qsort(turns->items + first, turns->count - first, sizeof *turns->items, by_first_event);
}
