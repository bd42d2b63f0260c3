/* The profile of a whole run whose rows are too many to read, or are gone. */
#ifndef GRAPHEXPORT_MODEL_STEP_AGGREGATES_H
#define GRAPHEXPORT_MODEL_STEP_AGGREGATES_H

#include "model/step/call_sums.h"

/* How often GPU work and reported work ran in the whole trace, measured or not. */
double trace_work_runs(const struct trace *trace);

bool aggregates_are_needed(const struct trace *trace, const struct step_span *span);

/* Adds every node's totals to `calls` and to `device_ns`, which is by device index, and sets the
 * profile's flags. Totals tell neither why a device was idle nor which work overlapped, so all work
 * is charged alike: the result is what turns its durations into charged time. */
double aggregates_add(struct step_profile *profile, struct call_sums *calls, double *device_ns);

#endif
