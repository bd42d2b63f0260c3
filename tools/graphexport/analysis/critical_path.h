/* The longest chain of dependent work through one step, by measured time. Scopes take no part: the
 * operations are executions, and replays that were timed only as a whole. */
#ifndef GRAPHEXPORT_ANALYSIS_CRITICAL_PATH_H
#define GRAPHEXPORT_ANALYSIS_CRITICAL_PATH_H

#include "cmd/command.h"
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

/* A new object. Its "path" and "off_path" each hold at most `max_rows`: the first operations.
 * docs/where-time-goes.md has its keys. */
json_t *critical_path_json(const struct critical_path *path, size_t max_rows);

/* For people. A longer path than `max_rows` is shown by its longest operations and gaps. */
void critical_path_write(const struct critical_path *path, const struct output *output,
                         size_t max_rows);

/* A digraph for each graph that has work in the step, with the path highlighted. */
bool critical_path_draw(const struct critical_path *path, const struct report *report,
                        struct error *err);

#endif
