/* The step in which a program was killed, or exited. The aggregates count it, though it holds only
 * some of a step's work. */
#ifndef GRAPHEXPORT_MODEL_STEP_UNFINISHED_H
#define GRAPHEXPORT_MODEL_STEP_UNFINISHED_H

#include "model/step/step_spec.h"

/* The arrays are by node index. */
struct unfinished {
    enum step_ending ending;
    int64_t *finished_runs; /* a node's runs, less those in a step that is left out */
    int64_t *open_runs;     /* of a scope; they add nothing to its host time */
};

/* Of `step` it needs only the trace and the scopes. It reads a bounded number of rows from the
 * trace's end, and none if every range was closed. */
struct unfinished unfinished_find(const struct step *step);

void unfinished_free(struct unfinished *unfinished);

#endif
