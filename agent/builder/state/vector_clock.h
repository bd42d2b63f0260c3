/* A set of launches, with the newest one of each stream standing for all before it. */
#ifndef AGENT_BUILDER_STATE_VECTOR_CLOCK_H
#define AGENT_BUILDER_STATE_VECTOR_CLOCK_H

#include "builder/state/state.h"

/* A place in a stream's order. */
struct stream_pos {
    uint64_t stream_serial;
    int64_t execution_id;   /* of the last work before it; 0 if there is none */
    int64_t launch_id;      /* UNKNOWN unless that work is a replay */
    struct node *node;      /* the last node before it, timed or not; NULL if there is none */
    uint64_t thread_serial; /* of the thread that launched that work */
    /* In a stream's past: its own execution that first came after this. Among a thread's finished
     * work: the first id that was still free when the thread had waited for it. */
    int64_t reached_id;
};

struct vector_clock {
    ARRAY(struct stream_pos) positions;
};

/* NULL if the frontier has nothing of that stream. */
const struct stream_pos *vector_clock_find(const struct vector_clock *clock,
                                           uint64_t stream_serial);

void vector_clock_add(struct oom_guard *oom, struct vector_clock *clock, struct stream_pos pos);
void vector_clock_merge(struct oom_guard *oom, struct vector_clock *clock,
                        const struct vector_clock *other);

/* Drops the points that lie before execution `execution_id` of a stream with this `past`. */
void vector_clock_drop_implied(struct vector_clock *clock, const struct vector_clock *waited_for,
                               int64_t execution_id);

void vector_clock_free(struct vector_clock *clock);

#endif
