#include "builder/launches/stream_order.h"

#include "builder/graphs/captures.h"

/* A CUDA event. */
struct cuda_event {
    uint64_t key; /* its handle */
    struct vector_clock clock;
    uint64_t capture; /* in which it was last recorded, or 0 */
    UT_hash_handle hh;
};

/* Adds a row of `waits` from `arrival` to `pos`. False if the stream has already waited for `pos`,
 * or if no row is needed. */
static bool wait_for(struct builder *builder, struct stream *stream,
                     const struct stream_pos *arrival, struct stream_pos pos,
                     enum wait_reason reason)
{
    const struct stream_pos *passed = vector_clock_find(&stream->waited_for, pos.stream_serial);
    if (pos.stream_serial == stream->serial || !pos.execution_id ||
        (passed && passed->execution_id >= pos.execution_id))
        return false;
    pos.reached_id = arrival->execution_id;
    vector_clock_add(builder->oom, &stream->waited_for, pos);
    if (pos.execution_id <= builder->cleared_execution_id)
        return false;
    APPEND(builder->oom, builder->model->changes.waits) = (struct wait_row){
        arrival->execution_id, pos.execution_id, arrival->launch_id, pos.launch_id, reason};
    return true;
}

/* Applies the stream's pending cuStreamWaitEvent() calls. A node with no execution gets the edges;
 * the rows of `waits` are left for the next node that has one. */
static void follow_cuda_events(struct builder *builder, struct stream *stream,
                               const struct stream_pos *arrival, bool has_execution)
{
    FOR_EACH (pos, stream->awaited.positions) {
        if (pos->node && pos->stream_serial != stream->serial)
            model_count_edge(builder->model, pos->node, arrival->node, EDGE_DEPENDS);
        pos->node = NULL;
        if (has_execution)
            wait_for(builder, stream, arrival, *pos, WAIT_FOR_EVENT);
    }
    if (has_execution)
        stream->awaited.positions.count = 0;
}

static void follow_stream(struct builder *builder, struct stream *stream,
                          const struct stream_pos *arrival, const struct stream *other)
{
    if (wait_for(builder, stream, arrival, other->last, WAIT_FOR_DEFAULT_STREAM))
        model_count_edge(builder->model, other->last.node, arrival->node, EDGE_DEPENDS);
}

static void follow_default_stream(struct builder *builder, struct stream *stream,
                                  const struct stream_pos *arrival)
{
    const struct context *context = stream->context;
    if (stream->is_blocking && context->legacy)
        follow_stream(builder, stream, arrival, context->legacy);
    if (stream != context->legacy || !context->blocking_count)
        return;
    for (const struct stream *other = context->streams; other; other = other->next)
        if (other->is_blocking)
            follow_stream(builder, stream, arrival, other);
}

static void follow_host(struct builder *builder, struct thread *thread, struct stream *stream,
                        const struct stream_pos *arrival)
{
    if (!thread->sync_node || (stream->last.thread_serial == thread->serial &&
                               stream->last.execution_id > thread->sync_execution_id))
        return;
    bool needs_edge = !thread->has_launched_since_sync;
    for (size_t i = 0; i < thread->finished.positions.count; i++)
        needs_edge |=
            wait_for(builder, stream, arrival, thread->finished.positions.items[i], WAIT_FOR_HOST);
    if (needs_edge && thread->sync_node != stream->last.node)
        model_count_edge(builder->model, thread->sync_node, arrival->node, EDGE_DEPENDS);
    thread->has_launched_since_sync = true;
}

void stream_order_launch(struct builder *builder, struct thread *thread, struct stream *stream,
                         struct node *node, int64_t execution_id, int64_t launch_id)
{
    struct stream_pos arrival = stream->last;
    arrival.node = node;
    if (execution_id) {
        arrival.execution_id = execution_id;
        arrival.launch_id = launch_id;
        arrival.thread_serial = thread->serial;
    }
    if (stream->last.node)
        model_count_edge(builder->model, stream->last.node, node, EDGE_SEQUENCE);
    follow_cuda_events(builder, stream, &arrival, execution_id != 0);
    if (execution_id) {
        follow_default_stream(builder, stream, &arrival);
        follow_host(builder, thread, stream, &arrival);
    }
    stream->last = arrival;
}

static void add_unless_passed(struct oom_guard *oom, struct vector_clock *clock,
                              const struct stream *stream, const struct stream *other)
{
    const struct stream_pos *passed = vector_clock_find(&stream->waited_for, other->serial);
    if (!passed || passed->execution_id < other->last.execution_id)
        vector_clock_add(oom, clock, other->last);
}

/* Adds all that must end before something put on the stream now could start. */
static void add_stream_end(struct oom_guard *oom, struct vector_clock *clock,
                           const struct stream *stream)
{
    vector_clock_add(oom, clock, stream->last);
    vector_clock_merge(oom, clock, &stream->awaited);
    const struct context *context = stream->context;
    if (stream->is_blocking && context->legacy)
        add_unless_passed(oom, clock, stream, context->legacy);
    if (stream != context->legacy || !context->blocking_count)
        return;
    for (const struct stream *other = context->streams; other; other = other->next)
        if (other->is_blocking)
            add_unless_passed(oom, clock, stream, other);
}

void stream_order_record_event(struct builder *builder, struct stream *stream, uint64_t handle)
{
    struct cuda_event *cuda_event = TABLE_FIND_OR_ADD(builder->oom, builder->cuda_events, handle);
    cuda_event->clock.positions.count = 0;
    cuda_event->capture = capture_is_open(builder, stream->capture) ? stream->capture : 0;
    if (!cuda_event->capture)
        add_stream_end(builder->oom, &cuda_event->clock, stream);
}

void stream_order_wait_event(struct builder *builder, struct stream *stream, uint64_t handle)
{
    const struct cuda_event *cuda_event = TABLE_FIND(builder->cuda_events, handle);
    if (!cuda_event || capture_is_open(builder, stream->capture))
        return;
    stream->capture = cuda_event->capture;
    vector_clock_merge(builder->oom, &stream->awaited, &cuda_event->clock);
}

void stream_order_destroy_event(struct builder *builder, uint64_t handle)
{
    struct cuda_event *cuda_event = TABLE_FIND(builder->cuda_events, handle);
    if (!cuda_event)
        return;
    HASH_DEL(builder->cuda_events, cuda_event);
    vector_clock_free(&cuda_event->clock);
    free(cuda_event);
}

static void add_context_end(struct oom_guard *oom, struct vector_clock *clock,
                            struct context *context)
{
    vector_clock_merge(oom, clock, &context->of_destroyed_streams);
    context->of_destroyed_streams.positions.count = 0;
    for (const struct stream *stream = context->streams; stream; stream = stream->next) {
        vector_clock_add(oom, clock, stream->last);
        vector_clock_merge(oom, clock, &stream->awaited);
    }
    for (const struct stream *stream = context->streams; stream; stream = stream->next)
        vector_clock_drop_implied(clock, &stream->waited_for, stream->last.execution_id);
}

/* Drops the finished positions that `ended` implies: work launched after a sync comes after all
 * that the sync waited for. Otherwise each new stream would wait again for every destroyed one. */
static void drop_superseded(struct thread *thread, const struct vector_clock *ended)
{
    int64_t newest_id = 0;
    FOR_EACH (pos, ended->positions)
        if (pos->thread_serial == thread->serial && pos->execution_id > newest_id)
            newest_id = pos->execution_id;
    size_t kept = 0;
    for (size_t i = 0; i < thread->finished.positions.count; i++) {
        struct stream_pos pos = thread->finished.positions.items[i];
        if (pos.reached_id > newest_id || vector_clock_find(ended, pos.stream_serial))
            thread->finished.positions.items[kept++] = pos;
    }
    thread->finished.positions.count = kept;
}

static void note_finished(struct model *model, struct thread *thread, struct stream_pos pos)
{
    pos.reached_id = model->ids.execution + 1;
    vector_clock_add(model->oom, &thread->finished, pos);
}

static void note_sync(struct model *model, struct thread *thread, struct node *node)
{
    thread->sync_node = node;
    thread->sync_execution_id = model->ids.execution;
    thread->has_launched_since_sync = false;
}

void stream_order_sync(struct builder *builder, struct thread *thread, struct node *node,
                       const struct event *event)
{
    struct vector_clock ended = {0};
    if (event->call.operation.variant == VARIANT_EVENT_SYNC) {
        const struct cuda_event *cuda_event = TABLE_FIND(builder->cuda_events, event->call.object);
        if (cuda_event)
            vector_clock_merge(builder->oom, &ended, &cuda_event->clock);
    } else if (event->call.operation.variant == VARIANT_STREAM_SYNC) {
        const struct stream *stream = stream_find(builder, thread, event->call.stream);
        add_stream_end(builder->oom, &ended, stream);
        vector_clock_drop_implied(&thread->finished, &stream->waited_for,
                                  stream->last.execution_id);
    } else {
        struct context *context = context_find(
            builder, event->call.object ? event->call.object : event->call.stream.context);
        add_context_end(builder->oom, &ended, context);
        for (const struct stream *stream = context->streams; stream; stream = stream->next)
            vector_clock_drop_implied(&thread->finished, &stream->waited_for,
                                      stream->last.execution_id);
    }

    drop_superseded(thread, &ended);
    for (size_t i = 0; i < ended.positions.count; i++) {
        struct stream_pos pos = ended.positions.items[i];
        const struct stream_pos *known = vector_clock_find(&thread->finished, pos.stream_serial);
        if (known && known->execution_id >= pos.execution_id && known->node == pos.node)
            continue; /* this wait had nothing new on that stream */
        if (pos.node)
            model_count_edge(builder->model, pos.node, node, EDGE_DEPENDS);
        note_finished(builder->model, thread, pos);
    }
    vector_clock_free(&ended);
    note_sync(builder->model, thread, node);
}

void stream_order_block_host(struct model *model, struct thread *thread,
                             const struct stream *stream)
{
    vector_clock_drop_implied(&thread->finished, &stream->waited_for, stream->last.execution_id);
    note_finished(model, thread, stream->last);
    note_sync(model, thread, stream->last.node);
    thread->has_launched_since_sync = true; /* so that only a real wait gives this work an edge */
}
