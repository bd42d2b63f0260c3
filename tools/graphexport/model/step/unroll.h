/* One step as a graph of its own, with a node for each operation that ran in it. */
#ifndef GRAPHEXPORT_MODEL_STEP_UNROLL_H
#define GRAPHEXPORT_MODEL_STEP_UNROLL_H

#include "model/step/step_run.h"

/* Returns a trace with one graph and no connection, or NULL. It borrows from the step's trace, and
 * the caller closes it with trace_close(). A replay becomes a scope that holds its graph's work.
 * The step is one scope, or one graph. */
struct trace *unroll_step_run(const struct step *step, const struct step_run *run,
                              struct error *err);

#endif
