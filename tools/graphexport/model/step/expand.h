/* Turns the work of one step into a DAG of tasks. */
#ifndef GRAPHEXPORT_MODEL_STEP_EXPAND_H
#define GRAPHEXPORT_MODEL_STEP_EXPAND_H

#include "model/step/dag.h"
#include "model/step/step_run.h"

/* Starts zeroed. */
struct expansion {
    struct dag dag;
    size_t untimed_count, whole_count; /* as in struct critical_path */
};

/* Where a piece of work begins and ends. For one execution, both are its task. */
struct ends {
    size_t entry, exit;
};

/* Eager work follows its stream's order and its waits, and each replay is expanded in its place. */
void expand_step(struct expansion *expansion, const struct step_run *run);

/* A replay follows its graph's edges, with every child graph, every branch that was taken and every
 * turn of a loop. */
struct ends expand_replay(struct expansion *expansion, const struct launch *launch);

/* A task for the execution, or a join node if it was not measured. */
size_t expand_execution(struct expansion *expansion, const struct execution *execution);

#endif
