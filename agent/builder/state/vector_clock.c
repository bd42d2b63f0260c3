#include "builder/state/vector_clock.h"

enum {
    MAX_POINTS = 1024
}; /* past it the oldest goes: streams come and go without end */

const struct point *frontier_find(const struct frontier *frontier, uint64_t stream_serial)
{
    for (size_t i = 0; i < frontier->points.count; i++)
        if (frontier->points.items[i].stream_serial == stream_serial)
            return &frontier->points.items[i];
    return NULL;
}

void frontier_add(struct frontier *frontier, struct point point)
{
    if (!point.node && !point.execution_id)
        return;
    struct point *oldest = frontier->points.items;
    for (size_t i = 0; i < frontier->points.count; i++) {
        struct point *known = &frontier->points.items[i];
        if (known->stream_serial == point.stream_serial) {
            if (point.execution_id >= known->execution_id)
                *known = point;
            return;
        }
        if (known->execution_id < oldest->execution_id)
            oldest = known;
    }
    if (frontier->points.count == MAX_POINTS)
        *oldest = point;
    else
        APPEND(frontier->points) = point;
}

void frontier_merge(struct frontier *frontier, const struct frontier *other)
{
    for (size_t i = 0; i < other->points.count; i++)
        frontier_add(frontier, other->points.items[i]);
}

void frontier_drop_implied(struct frontier *frontier, const struct frontier *past,
                           int64_t execution_id)
{
    size_t kept = 0;
    for (size_t i = 0; i < frontier->points.count; i++) {
        struct point point = frontier->points.items[i];
        const struct point *before = frontier_find(past, point.stream_serial);
        if (!before || before->execution_id < point.execution_id ||
            before->reached_id > execution_id)
            frontier->points.items[kept++] = point;
    }
    frontier->points.count = kept;
}

void frontier_free(struct frontier *frontier)
{
    free(frontier->points.items);
    *frontier = (struct frontier){0};
}
