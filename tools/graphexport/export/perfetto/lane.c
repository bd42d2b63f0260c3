#include "export/perfetto/lane.h"

#include <stdlib.h>

struct held_slice {
    struct slice slice;
    bool leads; /* the outermost frame that one piece of work opened */
};

static void slice_hold(struct lane *lane, struct slice slice, bool leads)
{
    APPEND(lane->held, lane->held_count, lane->held_capacity) = (struct held_slice){slice, leads};
}

static void frame_open(struct lane *lane, struct frame frame, int64_t start_ns, bool leads)
{
    APPEND(lane->open, lane->open_count, lane->open_capacity) = lane->held_count;
    struct slice slice = {
        .node = frame.node,
        .start_ns = start_ns,
        .run_id = frame.run_id,
        .bytes = UNKNOWN,
        .is_frame = true,
    };
    slice_hold(lane, slice, leads);
}

static void frames_close(struct lane *lane, struct event_writer *events, size_t kept_count)
{
    while (lane->open_count > kept_count) {
        size_t index = lane->open[--lane->open_count];
        lane->held[index].slice.end_ns = lane->end_ns;
        if (!lane->held[index].leads)
            continue;
        for (size_t i = index; i < lane->held_count; i++)
            events_write_slice(events, lane->track, &lane->held[i].slice);
        lane->held_count = index;
    }
}

static bool frame_is_open(const struct lane *lane, size_t level, struct frame frame)
{
    if (level >= lane->open_count)
        return false;
    const struct slice *open = &lane->held[lane->open[level]].slice;
    return open->node == frame.node && open->run_id == frame.run_id;
}

void lane_add(struct lane *lane, struct event_writer *events, const struct frame *frames,
              size_t frame_count, const struct slice *work)
{
    size_t kept_count = 0;
    while (kept_count < frame_count && frame_is_open(lane, kept_count, frames[kept_count]))
        kept_count++;
    frames_close(lane, events, kept_count);
    for (size_t level = kept_count; level < frame_count; level++)
        frame_open(lane, frames[level], work->start_ns, level == kept_count);
    lane->end_ns = work->end_ns;

    if (work->node && kept_count < frame_count)
        slice_hold(lane, *work, false);
    else if (work->node)
        events_write_slice(events, lane->track, work);
}

bool lane_holds(const struct lane *lane, int64_t start_ns)
{
    for (size_t i = lane->held_count; i-- > 0 && lane->held[i].slice.start_ns >= start_ns;)
        if (lane->held[i].slice.start_ns == start_ns)
            return true;
    return false;
}

void lane_end(struct lane *lane, struct event_writer *events)
{
    frames_close(lane, events, 0);
    free(lane->held);
    free(lane->open);
    *lane = (struct lane){.track = lane->track};
}
