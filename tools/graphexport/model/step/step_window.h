/* Where one step lies in the tables that grow with the run. They have no index, but their ids are
 * in order of time, which bisection can use. */
#ifndef GRAPHEXPORT_MODEL_STEP_STEP_WINDOW_H
#define GRAPHEXPORT_MODEL_STEP_STEP_WINDOW_H

#include "model/step/step_spec.h"
#include "trace/query.h"

#define WINDOW_MAX_NS (INT64_C(1) << 58) /* nine years */

struct window {
    bool found;
    int64_t id, start_ns, end_ns; /* as in struct step_run */

    /* Each holds all of the step's rows, and maybe others: window_has_run() tells them apart. */
    struct id_range executions, launches, host_calls;

    int64_t *run_ids; /* the step's scope runs, ascending; NULL if scopes do not bound it */
    size_t run_count;
};

/* Finds the last finished step with an id below `before_id`. Call window_free() in any case. */
bool window_find(struct window *window, const struct step *step, int64_t before_id,
                 struct error *err);

/* Sets the three ranges from the window's start and end. */
bool window_ranges_find(struct window *window, const struct trace *trace, struct error *err);

void window_free(struct window *window);

bool window_has_run(const struct window *window, int64_t scope_run_id);

#endif
