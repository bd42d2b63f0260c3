/* A run of a scope that only captured a graph is counted in graph 0, but has no GPU time there. */
#ifndef GRAPHEXPORT_MODEL_STEP_NON_CAPTURE_RUNS_H
#define GRAPHEXPORT_MODEL_STEP_NON_CAPTURE_RUNS_H

#include "trace/trace.h"

/* By node index, for each scope of graph 0: its `runs`, less those that only captured; at least 1.
 * The caller frees it. */
int64_t *non_capture_runs_create(const struct trace *trace, const int64_t *runs);

#endif
