/* Shares time equally among the things that run in it. */
#ifndef GRAPHEXPORT_MODEL_STEP_TIME_SHARES_H
#define GRAPHEXPORT_MODEL_STEP_TIME_SHARES_H

#include "trace/trace.h"

/* Its times are known. It may be empty. */
struct time_claim {
    size_t device_index; /* each device's time is shared on its own */
    int64_t start_ns, end_ns;
    bool hides_others; /* no claim gets any of its time, as no collective does of a kernel's */
    double share_ns;
};

/* Sets each claim's share_ns, and returns their sum. */
double time_share_out(struct time_claim *claims, size_t count);

/* The claim whose share is the work's exposed communication: the time in which its device ran no
 * kernel but collectives. `node` is NULL for a replay that was timed as a whole. */
struct time_claim exposure_claim(const struct node *node, size_t device_index, int64_t start_ns,
                                 int64_t end_ns);

#endif
