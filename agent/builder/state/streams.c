#include "builder/state/streams.h"

struct streams {
    struct stream *table;
    struct context *contexts;
    uint64_t serial;
};

struct streams *streams_new(void)
{
    return alloc_zeroed(sizeof(struct streams));
}

struct context *context_find(struct model *model, uint64_t handle)
{
    struct context *context;
    TABLE_FIND(model->streams->contexts, &handle, context);
    if (!context) {
        context = alloc_zeroed(sizeof *context);
        context->key = handle;
        TABLE_ADD(model->streams->contexts, context);
    }
    return context;
}

static struct stream *with_key(const struct model *model, struct stream_key key)
{
    struct stream *stream;
    TABLE_FIND(model->streams->table, &key, stream);
    return stream;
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

static struct stream *add(struct model *model, const struct thread *thread, struct stream_ref ref,
                          bool is_blocking)
{
    struct stream *stream = alloc_zeroed(sizeof *stream);
    stream->key = key_of(thread, ref);
    stream->serial = ++model->streams->serial;
    stream->context = context_find(model, ref.context);
    stream->device = ref.device;
    stream->is_blocking = is_blocking;
    stream->last = (struct stream_pos){.stream_serial = stream->serial, .launch_id = UNKNOWN};
    TABLE_ADD(model->streams->table, stream);
    DL_APPEND(stream->context->streams, stream);
    stream->context->blocking_count += is_blocking;
    if (ref.handle == STREAM_LEGACY)
        stream->context->legacy = stream;
    return stream;
}

/* Its work goes on, so whoever later waits for the whole context still waits for it. */
static void destroy(struct model *model, struct stream *stream)
{
    if (!stream)
        return;
    struct context *context = stream->context;
    vector_clock_add(&context->of_destroyed_streams, stream->last);
    if (context->legacy == stream)
        context->legacy = NULL;
    context->blocking_count -= stream->is_blocking;
    DL_DELETE(context->streams, stream);
    HASH_DEL(model->streams->table, stream);
    vector_clock_free(&stream->awaited);
    vector_clock_free(&stream->waited_for);
    free(stream);
}

struct stream *stream_with_handle(const struct model *model, uint64_t handle)
{
    return with_key(model, (struct stream_key){.handle = handle});
}

struct stream *stream_find(struct model *model, const struct thread *thread, struct stream_ref ref)
{
    struct stream *stream = with_key(model, key_of(thread, ref));
    return stream ? stream : add(model, thread, ref, ref.handle == STREAM_PER_THREAD);
}

void streams_create(struct model *model, const struct thread *thread, const struct event *event)
{
    streams_destroy(model, thread, event);
    add(model, thread, event->order.stream, event->order.is_blocking);
}

void streams_destroy(struct model *model, const struct thread *thread, const struct event *event)
{
    destroy(model, with_key(model, key_of(thread, event->order.stream)));
}

void streams_destroy_context(struct model *model, uint64_t handle)
{
    struct context *context = context_find(model, handle);
    while (context->streams)
        destroy(model, context->streams);
    HASH_DEL(model->streams->contexts, context);
    vector_clock_free(&context->of_destroyed_streams);
    free(context);
}

void streams_remove_thread(struct model *model, const struct thread *thread)
{
    for (struct context *context = model->streams->contexts; context; context = context->hh.next)
        destroy(model, with_key(model, (struct stream_key){STREAM_PER_THREAD, context->key,
                                                           thread->serial}));
}
