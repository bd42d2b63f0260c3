/* Counts what ran in one step, for a profile: runs, host times, bytes and operators, but no GPU
 * time. */
#ifndef GRAPHEXPORT_MODEL_STEP_RUN_COUNTS_H
#define GRAPHEXPORT_MODEL_STEP_RUN_COUNTS_H

#include "model/step/call_sums.h"
#include "model/step/host_timeline.h"

/* Adds those of the timeline's step, each times `weight`. */
void runs_count(struct call_sums *calls, const struct host_timeline *host, double weight);

#endif
