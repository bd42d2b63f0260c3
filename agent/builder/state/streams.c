#include "builder/state/streams.h"

struct context *context_find(struct builder *builder, uint64_t handle)
{
    return TABLE_FIND_OR_ADD(builder->oom, builder->streams.contexts, handle);
}

static struct stream *with_key(const struct builder *builder, struct stream_key key)
{
    return TABLE_FIND(builder->streams.table, key);
}

static struct stream_key key_of(const struct thread *thread, struct stream_ref ref)
{
    bool is_per_thread = ref.handle == STREAM_PER_THREAD;
    return (struct stream_key){
        .handle = ref.handle,
        .context = is_per_thread || ref.handle == STREAM_LEGACY ? ref.context : 0,
        .thread = is_per_thread ? thread->serial : 0,
    };
}

static struct stream *add(struct builder *builder, const struct thread *thread,
                          struct stream_ref ref, bool is_blocking)
{
    struct stream *stream = alloc_zeroed(builder->oom, sizeof *stream);
    stream->key = key_of(thread, ref);
    stream->serial = ++builder->streams.serial;
    stream->context = context_find(builder, ref.context);
    stream->device = ref.device;
    stream->is_blocking = is_blocking;
    stream->last = (struct stream_pos){.stream_serial = stream->serial, .launch_id = UNKNOWN};
    TABLE_ADD(builder->oom, builder->streams.table, stream);
    DL_APPEND(stream->context->streams, stream);
    stream->context->blocking_count += is_blocking;
    if (ref.handle == STREAM_LEGACY)
        stream->context->legacy = stream;
    return stream;
}

/* The stream's work still runs, so a later context sync must wait for it. */
static void destroy(struct builder *builder, struct stream *stream)
{
    if (!stream)
        return;
    struct context *context = stream->context;
    vector_clock_add(builder->oom, &context->of_destroyed_streams, stream->last);
    if (context->legacy == stream)
        context->legacy = NULL;
    context->blocking_count -= stream->is_blocking;
    DL_DELETE(context->streams, stream);
    HASH_DEL(builder->streams.table, stream);
    vector_clock_free(&stream->awaited);
    vector_clock_free(&stream->waited_for);
    free(stream);
}

struct stream *stream_with_handle(const struct builder *builder, uint64_t handle)
{
    return with_key(builder, (struct stream_key){.handle = handle});
}

struct stream *stream_find(struct builder *builder, const struct thread *thread,
                           struct stream_ref ref)
{
    struct stream *stream = with_key(builder, key_of(thread, ref));
    return stream ? stream : add(builder, thread, ref, ref.handle == STREAM_PER_THREAD);
}

void streams_create(struct builder *builder, const struct thread *thread, const struct event *event)
{
    streams_destroy(builder, thread, event);
    add(builder, thread, event->order.stream, event->order.is_blocking);
}

void streams_destroy(struct builder *builder, const struct thread *thread,
                     const struct event *event)
{
    destroy(builder, with_key(builder, key_of(thread, event->order.stream)));
}

void streams_destroy_context(struct builder *builder, uint64_t handle)
{
    struct context *context = context_find(builder, handle);
    while (context->streams) /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): destroy() unlinks it */
        destroy(builder, context->streams);
    HASH_DEL(builder->streams.contexts, context);
    vector_clock_free(&context->of_destroyed_streams);
    free(context);
}

void streams_remove_thread(struct builder *builder, const struct thread *thread)
{
    for (struct context *context = builder->streams.contexts; context; context = context->hh.next)
        destroy(builder, with_key(builder, (struct stream_key){STREAM_PER_THREAD, context->key,
                                                               thread->serial}));
}
