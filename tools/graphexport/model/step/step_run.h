/* The work of one particular step, found without a scan of the executions. */
#ifndef GRAPHEXPORT_MODEL_STEP_STEP_RUN_H
#define GRAPHEXPORT_MODEL_STEP_STEP_RUN_H

#include "model/step/scope_runs.h"

/* Rows of the views of the same names, with their nodes resolved; `node` is never NULL. */
struct execution {
    int64_t id;
    const struct node *node;
    int64_t scope_run_id, start_ns, duration_ns, device, context, stream, bytes;
    int64_t launched_ns; /* when an eager launch call returned; UNKNOWN in format 1 */
    const struct operator_call *operator_call; /* of this run of a kernel; may be NULL */
};

struct launch {
    int64_t id;
    const struct node *node;
    const struct graph *graph; /* NULL if unknown */
    enum launch_detail detail;
    int64_t scope_run_id, host_ns, call_ns, start_ns, duration_ns;
    int64_t first_execution_id; /* its place among the eager executions' ids */
    int64_t last_execution_id, device, stream;
    struct execution *executions; /* in order of start */
    size_t execution_count;
};

struct host_call {
    int64_t id;
    const struct node *node;
    int64_t scope_run_id, start_ns, duration_ns, bytes, next_execution_id;
};

enum host_span_cause {
    HOST_SPAN_GRAPH_BUILD,
    HOST_SPAN_COMPILE,
    HOST_SPAN_TRACER,
    HOST_SPAN_PYTHON,
};

/* Its times are known, and spent_ns is at most duration_ns. */
struct host_span {
    enum host_span_cause cause;
    int64_t start_ns, duration_ns, spent_ns;
    const struct node *node; /* for HOST_SPAN_PYTHON the line that was sampled; may be NULL */
};

/* Each end is an eager execution's id or a launch's first_execution_id. `src` may lie outside the
 * step, and after `dst`: a wait for a value can be launched before its write. */
struct wait {
    int64_t src, dst;
    const struct node *src_node, *dst_node; /* in a replay; NULL if the end is all of it */
};

struct step_run {
    const struct step_span *span;
    struct scope_runs scope_runs; /* see scope_runs_of_span() */

    struct execution *executions; /* the eager ones; these four are in launch order */
    struct launch *launches;
    struct host_call *host_calls;
    struct wait *waits;
    struct host_span *host_spans; /* those that overlap its wall time */
    size_t execution_count, launch_count, host_call_count, wait_count, host_span_count;

    /* See concurrent_work.h. A replay that was timed as a whole has only times and a device. */
    struct execution *concurrent;
    size_t concurrent_count;

    bool is_imported; /* so our tracer did not run */
};

/* Reads only that step's rows. Call step_run_free() also after a failure. */
bool step_run_read(struct step_run *run, const struct steps *steps, const struct step_span *span,
                   struct error *err);

/* How many executions it holds, eager and replayed. */
size_t step_run_size(const struct step_run *run);

/* Frees what it holds, and zeroes it. */
void step_run_free(struct step_run *run);

#endif
