/* Turns the work of one step into a DAG of tasks, which `critical-path` solves and `graph
 * --one-step` draws. */
#ifndef GRAPHEXPORT_MODEL_STEP_EXPAND_H
#define GRAPHEXPORT_MODEL_STEP_EXPAND_H

#include "model/step/dag.h"
#include "model/step/step_run.h"

/* Starts zeroed, but for the first member. Its tasks borrow the step_run. */
struct expansion {
    bool opens_untimed_replays; /* give each node of a replay with no executions one task */

    struct dag dag;                    /* in launch order; an owner comes before what it owns */
    size_t untimed_count, whole_count; /* as in struct critical_path */
};

/* Where a piece of work begins and ends. For one execution, both are its task. */
struct ends {
    size_t entry, exit;
};

/* Eager work follows its stream's order and its waits, and each replay is expanded in its place.
 * Host calls have no links. */
void expand_step(struct expansion *expansion, const struct step_run *run);

/* A replay follows its graph's edges, with every child graph, every branch that was taken and every
 * turn of a loop. */
struct ends expand_replay(struct expansion *expansion, const struct launch *launch);

/* `launch` is NULL for eager work. */
struct ends expand_execution(struct expansion *expansion, const struct execution *execution,
                             const struct launch *launch);

#endif
