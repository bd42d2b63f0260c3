/* How long scopes and calls take on the host in a mean step. A scope's host time in the aggregates
 * includes its runs that only captured, which are no steps and may take far longer. */
#ifndef GRAPHEXPORT_MODEL_STEP_HOST_TIME_H
#define GRAPHEXPORT_MODEL_STEP_HOST_TIME_H

#include "model/step/step.h"

struct host_time {
    double ns;         /* NAN if unknown, and outside the step */
    bool has_captures; /* such runs could not be told from the others, and are in the mean */
};

/* By node index; the caller frees it. Reads a bounded number of rows from the trace's start, and
 * none unless the step has captures. */
struct host_time *host_times_create(const struct step *step);

#endif
