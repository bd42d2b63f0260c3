/* The steps of a run and their kinds, as data. steps.h finds them. */
#ifndef GRAPHEXPORT_MODEL_STEP_STEP_TYPES_H
#define GRAPHEXPORT_MODEL_STEP_STEP_TYPES_H

#include "trace/query.h"
#include "trace/selection.h"

/* Times beyond this, which is nine years, read as unknown, so that their sums cannot overflow. */
#define STEP_MAX_NS (INT64_C(1) << 58)

enum step_source {
    SOURCE_NONE,     /* nothing repeats: the whole run is the one step, so figures are totals */
    SOURCE_RANGE,    /* turns of the program's loop, which its ranges mark */
    SOURCE_INFERRED, /* turns of the loop that the sequence of launches shows */
    SOURCE_SCOPE,    /* --step: the runs of a scope, without what lies between them */
    SOURCE_REPLAY,   /* --graph: the replays of a graph, likewise */
};

/* Only steady steps enter a mean. */
enum step_state {
    STEP_STEADY,
    STEP_WARM_UP,
    STEP_PAUSED,     /* the program left its loop in it, or recording was off */
    STEP_INCOMPLETE, /* the trace begins or ends in it */
};

/* From best to worst. A step has that of its worst replay. */
enum launch_detail {
    LAUNCH_NODES,
    LAUNCH_WHOLE,
    LAUNCH_COUNTED,
};

/* One step. Each turn of a loop ends where the next one starts, in time and in every id range. */
struct step_span {
    const struct step_kind *kind;
    enum step_state state;
    enum launch_detail detail;
    bool lacks_times; /* some of its work should have a time, and has none */

    /* It starts when the host has begun it and the GPU has finished the step before. Both are
     * UNKNOWN if it has only reported work. */
    int64_t start_ns, wall_ns;
    int64_t share_ns; /* wall_ns, unless steps run side by side: see steps_share_time() */
    int64_t first_work_ns, last_work_ns; /* its work's first start and last end; may be UNKNOWN */
    int64_t first_compute_ns;            /* the same for its kernels and replays */

    struct id_range executions; /* the eager ones */
    struct id_range launches, host_calls, scope_runs;
    int64_t scope_run_id;    /* of its range or scope, else UNKNOWN */
    int64_t execution_count; /* eager and replayed, at most */
};

/* The name of an eager loop that no scope names. */
#define NAMELESS_KIND "eager"

/* Steps of like structure. Its figures are of its steady steps, and UNKNOWN if they have no times.
 */
struct step_kind {
    size_t index;     /* in steps.kinds */
    const char *name; /* unique, such as "step/bs=8" or "graph 1"; needs escaping */
    enum step_source source;
    const struct node *scope;  /* the range or scope of its typical step; may be NULL */
    const struct graph *graph; /* the largest that its typical step replays; may be NULL */

    const struct step_span **steady;                  /* in order of time */
    size_t count;                                     /* of those; 0 if it only warmed up */
    size_t left_out_count;                            /* its other steps */
    int64_t wall_ns;                                  /* the mean */
    int64_t median_wall_ns, p95_wall_ns, max_wall_ns; /* by share_ns */
    bool runs_side_by_side;       /* with other steps, so that one step's wall_ns says little */
    bool runs_beside_other_kinds; /* so that even the mean of their wall_ns says little */

    /* Of its best measured steady steps, that of median wall time: the one to draw, and to build a
     * DAG from. NULL if `count` is 0. */
    const struct step_span *typical;
};

/* Borrows the trace. */
struct steps {
    const struct trace *trace;
    struct step_span *spans; /* in order of time; at least one */
    size_t span_count;
    struct step_kind *kinds; /* by falling steady wall time; the first has steady steps */
    size_t kind_count;
    const struct step_kind *chosen; /* by the request; else the main kind, which is the first */
    bool is_unsettled;              /* no step was steady, so the main kind's others count */

    bool is_long_run; /* so that finding its steps is worth saving; see stored_steps.h */

    /* Where the program left its loop, or recording was off. No steady step holds such a pause. */
    bool has_warm_up_pause; /* one ended the warm-up */
    size_t pause_count;     /* of those after the warm-up */
    int64_t pause_ns;

    struct arena arena;
};

/* 0 if all of its work has times, and more for each thing that is missing. */
static inline int step_span_flaws(const struct step_span *span)
{
    return 2 * (int)span->detail + span->lacks_times;
}

/* Whether the time that its work leaves is known to be idle. */
static inline bool step_span_is_timed(const struct step_span *span)
{
    return span->detail != LAUNCH_COUNTED && !span->lacks_times;
}

/* Whether the steps follow each other with nothing between them. */
static inline bool step_source_is_loop(enum step_source source)
{
    return source == SOURCE_RANGE || source == SOURCE_INFERRED;
}

#endif
