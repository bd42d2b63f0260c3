/* Idle time, summed by device, cause, scope and line. */
#ifndef GRAPHEXPORT_MODEL_STEP_IDLE_SUMS_H
#define GRAPHEXPORT_MODEL_STEP_IDLE_SUMS_H

#include "model/step/idle.h"

/* Starts zeroed. */
struct idle_sums {
    struct idle_sum *slots; /* a hash table */
    size_t count, capacity;
};

void idle_sums_add(struct idle_sums *sums, size_t device_index, struct idle_time time);

/* One device's, largest first, in `arena`. They are scaled to whole nanoseconds that add up to
 * `total_ns`, which is a whole number. If nothing was added, all of it is the host's. */
struct idle_time *idle_sums_list(const struct idle_sums *sums, size_t device_index, double total_ns,
                                 size_t *count, struct arena *arena);

void idle_sums_free(struct idle_sums *sums);

#endif
