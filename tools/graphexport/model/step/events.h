/* What the host issued, in order: eager work, replays and host calls. Steps are cut from this. */
#ifndef GRAPHEXPORT_MODEL_STEP_EVENTS_H
#define GRAPHEXPORT_MODEL_STEP_EVENTS_H

#include "model/step/scope_runs.h"

#define NO_RUN UINT32_MAX

enum event_type {
    EVENT_EAGER,
    EVENT_REPLAY,
    EVENT_HOST_CALL,
};

/* Small, as a run may have millions. Any time may be UNKNOWN. */
struct event {
    int64_t id;               /* in its own table */
    int64_t host_ns;          /* when it was issued */
    int64_t start_ns, end_ns; /* on the GPU; for a host call, on the host */
    uint32_t node;            /* index in trace.nodes */
    uint32_t run;             /* index in scope_runs.items, or NO_RUN */
    uint32_t execution_count; /* at most */
    uint8_t type, detail;     /* enum event_type, enum launch_detail */
    bool lacks_time;
};

struct events {
    const struct trace *trace;
    const struct scope_runs *runs;
    struct event *items;
    size_t count;
};

/* A turn of a loop, or a run of a scope: the events from `first` up to `end`. */
struct turn {
    size_t first, end;
    const struct scope_run *run; /* the range that marks it, else NULL */
};

/* Starts zeroed. In order; the owner frees `items`. */
struct turns {
    struct turn *items;
    size_t count, capacity;
};

/* The caller frees `items`, also after a failure. */
bool events_load(struct events *events, const struct trace *trace, const struct scope_runs *runs,
                 struct error *err);

static inline const struct node *event_node(const struct events *events, size_t index)
{
    return &events->trace->nodes[events->items[index].node];
}

static inline bool event_is_work(const struct events *events, size_t index)
{
    return events->items[index].type != EVENT_HOST_CALL;
}

/* Whether the host gets a result there: a sync, or a copy from the device. */
bool events_have_sync(const struct events *events, size_t first, size_t end);

#endif
