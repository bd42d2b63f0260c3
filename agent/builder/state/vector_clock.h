/* A set of launches, with the newest one of each stream standing for all before it. */
#ifndef AGENT_BUILDER_STATE_VECTOR_CLOCK_H
#define AGENT_BUILDER_STATE_VECTOR_CLOCK_H

#include "model/model.h"

/* A place in a stream's order. */
struct point {
    uint64_t stream_serial;
    int64_t execution_id;   /* of the last work before it; 0 if there is none */
    int64_t launch_id;      /* UNKNOWN unless that work is a replay */
    struct node *node;      /* the last node before it, timed or not; NULL if there is none */
    uint64_t thread_serial; /* of the thread that launched that work */
    /* In a stream's past: its own execution that first came after this. Among a thread's finished
     * work: the first id that was still free when the thread had waited for it. */
    int64_t reached_id;
};

struct frontier {
    ARRAY(struct point) points;
};

/* NULL if the frontier has nothing of that stream. */
const struct point *frontier_find(const struct frontier *frontier, uint64_t stream_serial);

void frontier_add(struct frontier *frontier, struct point point);
void frontier_merge(struct frontier *frontier, const struct frontier *other);

/* Drops the points that lie before execution `execution_id` of a stream with this `past`. */
void frontier_drop_implied(struct frontier *frontier, const struct frontier *past,
                           int64_t execution_id);

void frontier_free(struct frontier *frontier);

#endif
