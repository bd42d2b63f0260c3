/* The longest chain of dependent work through a kind's typical step, by measured time. Scopes take
 * no part: the operations are executions, and replays that were timed only as a whole. */
#ifndef GRAPHEXPORT_ANALYSIS_CRITICAL_PATH_H
#define GRAPHEXPORT_ANALYSIS_CRITICAL_PATH_H

#include "model/step/profile.h"

/* A node that ran several times in the step, as in a loop, is an operation for each run. */
struct operation {
    const struct node *node;
    const struct node *launch; /* the graph_launch that replayed it, else NULL */
    int64_t start_ns;          /* since the step's first start; UNKNOWN for reported work */
    int64_t duration_ns;
    int64_t busy_ns; /* its duration, less what passed before its dependencies had ended */
    int64_t device, stream;
    int64_t slack_ns; /* how much longer it could take before the path grows */
    int64_t gap_ns;   /* on the path, since the end of the one before it, and negative where the two
                       * overlap; else UNKNOWN */
    enum idle_cause gap_cause; /* of most of that; IDLE_CAUSE_COUNT unless its device was idle */
    bool on_path;
};

/* Borrows the steps. */
struct critical_path {
    const struct step_span *span;
    struct step_profile *profile; /* of that step alone */
    struct step_profile *mean;    /* of its kind; the same object if that has one step */
    int64_t run_id;       /* its scope run, or else its first launch; UNKNOWN if it has neither */
    size_t median_of;     /* of a typical step: how many were measured as well as it was; else 0 */
    enum timing timing;   /* of its work */
    int64_t length_ns;    /* of the path: the time that full overlap and no gaps would leave */
    int64_t summed_ns;    /* of all operations' busy_ns */
    int64_t origin_ns;    /* the first start, in the trace's time; UNKNOWN without starts */
    int64_t elapsed_ns;   /* from the first start to the last end; UNKNOWN without starts */
    int64_t gaps_ns;      /* between the path's operations; UNKNOWN without starts */
    size_t untimed_count; /* work and host functions that have no measurement, and count as 0 */
    size_t whole_count;   /* replays that stand as one operation */

    struct operation *operations; /* the path in order, then the rest by rising slack */
    size_t operation_count, path_count;
};

/* Of the chosen kind. NULL on failure, as when the trace holds no measured step. */
struct critical_path *critical_path_find(const struct steps *steps, struct error *err);

/* Likewise of any one step, without `mean`. It leaves that step's rows in `run`: call
 * step_run_free() also after a failure. */
struct critical_path *critical_path_of_step(const struct steps *steps, const struct step_span *span,
                                            struct step_run *run, struct error *err);

/* Takes NULL. */
void critical_path_free(struct critical_path *path);

#endif
