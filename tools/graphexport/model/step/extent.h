/* The part of a run that --from, --to, --steps and --last ask for. */
#ifndef GRAPHEXPORT_MODEL_STEP_EXTENT_H
#define GRAPHEXPORT_MODEL_STEP_EXTENT_H

#include "model/step/step_window.h"

/* As on the command line: times are the timeline's, and steps count from 1. */
struct extent_request {
    int64_t from_ns, to_ns;
    int64_t first_step, last_step, final_steps; /* 0 if not given */
    const char *step_glob;                      /* may be NULL */
};

/* In one trace's own times and ids. */
struct extent {
    int64_t from_ns, to_ns;
    struct id_range executions, launches, host_calls, scope_runs;
    bool by_scope_run; /* work and calls must also have been issued in one of `scope_runs` */
};

/* `shift_ns` turns the trace's times into the timeline's. */
bool extent_find(struct extent *extent, const struct trace *trace,
                 const struct extent_request *request, int64_t shift_ns, struct error *err);

/* Whether the span reaches into the extent's time. False for one that is unknown or absurd. */
bool extent_has_span(const struct extent *extent, int64_t start_ns, int64_t duration_ns);

bool extent_has_run(const struct extent *extent, int64_t scope_run_id);

#endif
