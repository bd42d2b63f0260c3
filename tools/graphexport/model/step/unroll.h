/* The DAG of one step as a graph of its own, in the form that pictures take. */
#ifndef GRAPHEXPORT_MODEL_STEP_UNROLL_H
#define GRAPHEXPORT_MODEL_STEP_UNROLL_H

#include "model/step/step_types.h"

/* Returns a trace with one graph and no connection, or NULL. It has a node for each operation that
 * ran, with its charged time, and a replay becomes a scope that holds its graph's work. It borrows
 * from the steps' trace, and the caller closes it with trace_close(). */
struct trace *step_unroll(const struct steps *steps, const struct step_span *span,
                          struct error *err);

#endif
