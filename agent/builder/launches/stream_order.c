#include "builder/launches/stream_order.h"

#include "builder/graphs/captures.h"

/* A CUDA event. */
struct marker {
    uint64_t key; /* its handle */
    struct frontier frontier;
    uint64_t capture; /* in which it was last recorded, or 0 */
    UT_hash_handle hh;
};

/* Gives `arrival` a row of `waits` for `point`, unless the stream is past that already. */
static bool wait_for(struct model *model, struct stream *stream, const struct point *arrival,
                     struct point point, enum through through)
{
    const struct point *passed = frontier_find(&stream->past, point.stream_serial);
    if (point.stream_serial == stream->serial || !point.execution_id ||
        (passed && passed->execution_id >= point.execution_id))
        return false;
    point.reached_id = arrival->execution_id;
    frontier_add(&stream->past, point);
    if (point.execution_id <= model->cleared_execution_id)
        return false;
    APPEND(model->changes.waits) = (struct wait_row){arrival->execution_id, point.execution_id,
                                                     arrival->launch_id, point.launch_id, through};
    return true;
}

/* A node with no execution gets the edges, and leaves the rows to the next one that has. */
static void follow_markers(struct model *model, struct stream *stream, const struct point *arrival,
                           bool has_execution)
{
    for (size_t i = 0; i < stream->awaited.points.count; i++) {
        struct point *point = &stream->awaited.points.items[i];
        if (point->node && point->stream_serial != stream->serial)
            model_count_edge(model, point->node, arrival->node, EDGE_DEPENDS);
        point->node = NULL;
        if (has_execution)
            wait_for(model, stream, arrival, *point, THROUGH_EVENT);
    }
    if (has_execution)
        stream->awaited.points.count = 0;
}

static void follow_stream(struct model *model, struct stream *stream, const struct point *arrival,
                          const struct stream *other)
{
    if (wait_for(model, stream, arrival, other->last, THROUGH_DEFAULT_STREAM))
        model_count_edge(model, other->last.node, arrival->node, EDGE_DEPENDS);
}

static void follow_default_stream(struct model *model, struct stream *stream,
                                  const struct point *arrival)
{
    const struct context *context = stream->context;
    if (stream->is_blocking && context->legacy)
        follow_stream(model, stream, arrival, context->legacy);
    if (stream != context->legacy || !context->blocking_count)
        return;
    for (const struct stream *other = context->streams; other; other = other->next)
        if (other->is_blocking)
            follow_stream(model, stream, arrival, other);
}

static void follow_host(struct model *model, struct thread *thread, struct stream *stream,
                        const struct point *arrival)
{
    if (!thread->sync_node || (stream->last.thread_serial == thread->serial &&
                               stream->last.execution_id > thread->sync_execution_id))
        return;
    bool needs_edge = !thread->has_launched_since_sync;
    for (size_t i = 0; i < thread->finished.points.count; i++)
        needs_edge |=
            wait_for(model, stream, arrival, thread->finished.points.items[i], THROUGH_HOST);
    if (needs_edge && thread->sync_node != stream->last.node)
        model_count_edge(model, thread->sync_node, arrival->node, EDGE_DEPENDS);
    thread->has_launched_since_sync = true;
}

void order_launch(struct model *model, struct thread *thread, struct stream *stream,
                  struct node *node, int64_t execution_id, int64_t launch_id)
{
    struct point arrival = stream->last;
    arrival.node = node;
    if (execution_id) {
        arrival.execution_id = execution_id;
        arrival.launch_id = launch_id;
        arrival.thread_serial = thread->serial;
    }
    if (stream->last.node)
        model_count_edge(model, stream->last.node, node, EDGE_SEQUENCE);
    follow_markers(model, stream, &arrival, execution_id != 0);
    if (execution_id) {
        follow_default_stream(model, stream, &arrival);
        follow_host(model, thread, stream, &arrival);
    }
    stream->last = arrival;
}

static void add_unless_passed(struct frontier *frontier, const struct stream *stream,
                              const struct stream *other)
{
    const struct point *passed = frontier_find(&stream->past, other->serial);
    if (!passed || passed->execution_id < other->last.execution_id)
        frontier_add(frontier, other->last);
}

/* Adds all that must end before something put on the stream now could start. */
static void add_stream_end(struct frontier *frontier, const struct stream *stream)
{
    frontier_add(frontier, stream->last);
    frontier_merge(frontier, &stream->awaited);
    const struct context *context = stream->context;
    if (stream->is_blocking && context->legacy)
        add_unless_passed(frontier, stream, context->legacy);
    if (stream != context->legacy || !context->blocking_count)
        return;
    for (const struct stream *other = context->streams; other; other = other->next)
        if (other->is_blocking)
            add_unless_passed(frontier, stream, other);
}

static struct marker *marker_find(const struct model *model, uint64_t handle)
{
    struct marker *marker;
    TABLE_FIND(model->markers, &handle, marker);
    return marker;
}

void order_record_marker(struct model *model, struct stream *stream, uint64_t handle)
{
    struct marker *marker = marker_find(model, handle);
    if (!marker) {
        marker = memory_new(sizeof *marker);
        marker->key = handle;
        TABLE_ADD(model->markers, marker);
    }
    marker->frontier.points.count = 0;
    marker->capture = capture_is_open(model, stream->capture) ? stream->capture : 0;
    if (!marker->capture)
        add_stream_end(&marker->frontier, stream);
}

void order_await_marker(struct model *model, struct stream *stream, uint64_t handle)
{
    const struct marker *marker = marker_find(model, handle);
    if (!marker || capture_is_open(model, stream->capture))
        return;
    stream->capture = marker->capture;
    frontier_merge(&stream->awaited, &marker->frontier);
}

void order_destroy_marker(struct model *model, uint64_t handle)
{
    struct marker *marker = marker_find(model, handle);
    if (!marker)
        return;
    HASH_DEL(model->markers, marker);
    frontier_free(&marker->frontier);
    free(marker);
}

static void add_context_end(struct frontier *frontier, struct context *context)
{
    frontier_merge(frontier, &context->orphaned);
    context->orphaned.points.count = 0;
    for (const struct stream *stream = context->streams; stream; stream = stream->next) {
        frontier_add(frontier, stream->last);
        frontier_merge(frontier, &stream->awaited);
    }
    for (const struct stream *stream = context->streams; stream; stream = stream->next)
        frontier_drop_implied(frontier, &stream->past, stream->last.execution_id);
}

/* Work that the thread launched after a wait stands for all that it had waited for by then. Else
 * the streams that have been destroyed would be waited for again by every new one. */
static void drop_superseded(struct thread *thread, const struct frontier *ended)
{
    int64_t newest_id = 0;
    for (size_t i = 0; i < ended->points.count; i++) {
        const struct point *point = &ended->points.items[i];
        if (point->thread_serial == thread->serial && point->execution_id > newest_id)
            newest_id = point->execution_id;
    }
    size_t kept = 0;
    for (size_t i = 0; i < thread->finished.points.count; i++) {
        struct point point = thread->finished.points.items[i];
        if (point.reached_id > newest_id || frontier_find(ended, point.stream_serial))
            thread->finished.points.items[kept++] = point;
    }
    thread->finished.points.count = kept;
}

static void note_finished(struct model *model, struct thread *thread, struct point point)
{
    point.reached_id = model->ids.execution + 1;
    frontier_add(&thread->finished, point);
}

static void note_sync(struct model *model, struct thread *thread, struct node *node)
{
    thread->sync_node = node;
    thread->sync_execution_id = model->ids.execution;
    thread->has_launched_since_sync = false;
}

void order_sync(struct model *model, struct thread *thread, struct node *node,
                const struct event *event)
{
    struct frontier ended = {0};
    if (event->call.operation.variant == VARIANT_EVENT_SYNC) {
        const struct marker *marker = marker_find(model, event->call.object);
        if (marker)
            frontier_merge(&ended, &marker->frontier);
    } else if (event->call.operation.variant == VARIANT_STREAM_SYNC) {
        const struct stream *stream = stream_find(model, thread, event->call.stream);
        add_stream_end(&ended, stream);
        frontier_drop_implied(&thread->finished, &stream->past, stream->last.execution_id);
    } else {
        struct context *context = context_find(
            model, event->call.object ? event->call.object : event->call.stream.context);
        add_context_end(&ended, context);
        for (const struct stream *stream = context->streams; stream; stream = stream->next)
            frontier_drop_implied(&thread->finished, &stream->past, stream->last.execution_id);
    }

    drop_superseded(thread, &ended);
    for (size_t i = 0; i < ended.points.count; i++) {
        struct point point = ended.points.items[i];
        const struct point *known = frontier_find(&thread->finished, point.stream_serial);
        if (known && known->execution_id >= point.execution_id && known->node == point.node)
            continue; /* this wait had nothing new on that stream */
        if (point.node)
            model_count_edge(model, point.node, node, EDGE_DEPENDS);
        note_finished(model, thread, point);
    }
    frontier_free(&ended);
    note_sync(model, thread, node);
}

void order_block_host(struct model *model, struct thread *thread, const struct stream *stream)
{
    frontier_drop_implied(&thread->finished, &stream->past, stream->last.execution_id);
    note_finished(model, thread, stream->last);
    note_sync(model, thread, stream->last.node);
    thread->has_launched_since_sync = true; /* the work gets an edge only where it is waited for */
}
