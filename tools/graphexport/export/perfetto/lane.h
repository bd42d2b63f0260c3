/* One track of a stream: work that never overlaps, under frames that span it. A frame is a scope or
 * a replay, and lasts as long as consecutive work lies in it, so the slices always nest.
 *
 * Viewers take slices that start together in the order of the file. Work is therefore held back
 * with the frames that it opened, until the outermost of them has ended. */
#ifndef GRAPHEXPORT_EXPORT_PERFETTO_LANE_H
#define GRAPHEXPORT_EXPORT_PERFETTO_LANE_H

#include "export/perfetto/events.h"

/* One run of a scope, or one replay. */
struct frame {
    const struct node *node;
    int64_t run_id; /* may be UNKNOWN */
};

/* Set the first two, and zero the rest. */
struct lane {
    struct track track;
    int64_t end_ns; /* of its last work */
    struct held_slice *held;
    size_t held_count, held_capacity;
    size_t *open; /* the frames that may go on, outermost first, as indices in `held` */
    size_t open_count, open_capacity;
};

/* `work` starts no earlier than the lane ends. Without a node it only extends the frames. */
void lane_add(struct lane *lane, struct event_writer *events, const struct frame *frames,
              size_t frame_count, const struct slice *work);

/* Whether work that starts then is still held back. */
bool lane_holds(const struct lane *lane, int64_t start_ns);

/* Writes all that is held, and frees it. */
void lane_end(struct lane *lane, struct event_writer *events);

#endif
