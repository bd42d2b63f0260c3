/* Why a device was idle. Each idle nanosecond gets one cause, by what the host was doing then. */
#ifndef GRAPHEXPORT_MODEL_STEP_IDLE_H
#define GRAPHEXPORT_MODEL_STEP_IDLE_H

#include "model/step/step_run.h"

enum idle_cause {
    IDLE_DATA_LOADER,
    IDLE_SYNC,   /* the host was blocked, and then had to launch again */
    IDLE_LAUNCH, /* inside a launch call, or its latency */
    IDLE_GRAPH_BUILD,
    IDLE_ALLOC,
    IDLE_COMPILE,
    IDLE_DEPENDENCY, /* the next work was launched already */
    IDLE_TRACER,     /* a traced replay's launch, beyond what an untraced one takes */
    IDLE_HOST,       /* the program's other code */
    IDLE_CAUSE_COUNT,
};

struct idle_time {
    enum idle_cause cause;
    double ns;
    const struct node *scope; /* the innermost that was open; NULL outside all */
    const char *file;         /* of the host call, or else of the launch that ended the gap; */
    int64_t line;             /* NULL and UNKNOWN without --stacks */
    const char *function;     /* NULL unless the line is a sampled one of Python; needs escaping */
};

/* A part of one step's gap. */
struct idle_interval {
    size_t device_index; /* in trace.devices */
    int64_t start_ns;
    int64_t gap_end_ns; /* where the whole gap ends */
    struct idle_time time;
};

/* "data_loader" and so on. */
const char *idle_cause_name(enum idle_cause cause);

/* By all but the time. */
int idle_place_compare(const struct idle_time *left, const struct idle_time *right);

#endif
