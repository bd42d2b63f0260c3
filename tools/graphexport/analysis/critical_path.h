/* The longest chain of dependent work through one step, by measured time. Scopes take no part: the
 * operations are executions, and replays that were timed only as a whole. */
#ifndef GRAPHEXPORT_ANALYSIS_CRITICAL_PATH_H
#define GRAPHEXPORT_ANALYSIS_CRITICAL_PATH_H

#include "model/step/step.h"

/* A node that ran several times in the step, as in a loop, is an operation for each run. */
struct operation {
    const struct node *node;
    int64_t start_ns; /* since the step's first start; UNKNOWN for reported work */
    int64_t duration_ns;
    int64_t device, stream;
    int64_t slack_ns; /* how much longer it could take before the path grows */
    bool on_path;
    int64_t gap_ns; /* on the path, since the end of the one before it, and negative where the two
                     * overlap; else UNKNOWN */
};

/* Borrows the step. */
struct critical_path {
    const struct step *step;
    int64_t run_id;     /* the scope run or the launch that was taken; UNKNOWN for the whole run */
    size_t run_count;   /* it has the median elapsed time of this many, the last ones */
    enum timing timing; /* of its work */
    int64_t length_ns;  /* of the path: the time that full overlap and no gaps would leave */
    int64_t summed_ns;  /* of all operations */
    int64_t elapsed_ns; /* from the first start to the last end; UNKNOWN without starts */
    int64_t gaps_ns;    /* between the path's operations; UNKNOWN without starts */
    size_t untimed_count; /* work and host functions that have no measurement, and count as 0 */
    size_t whole_count;   /* replays that stand as one operation */

    struct operation *operations; /* the path in order, then the rest by rising slack */
    size_t operation_count, path_count;
};

/* NULL on failure, as when the trace holds no measured step. */
struct critical_path *critical_path_find(const struct step *step, struct error *err);

/* Takes NULL. */
void critical_path_free(struct critical_path *path);

/* About how many operations critical_path_find() would load. */
double critical_path_size(const struct step *step);

#endif
