/* The program's streams and contexts. */
#ifndef AGENT_BUILDER_STATE_STREAMS_H
#define AGENT_BUILDER_STATE_STREAMS_H

#include "builder/state/thread.h"

struct stream {
    struct stream_key {
        uint64_t handle;
        uint64_t context, thread; /* of the legacy and the per-thread streams, else 0 */
    } key;
    uint64_t serial;
    struct context *context;
    int32_t device;
    bool is_blocking; /* it synchronizes with the legacy stream */

    struct stream_pos last;
    struct vector_clock awaited;    /* what its next launch waits for */
    struct vector_clock waited_for; /* what its launches have waited for */
    uint64_t capture;               /* the capture that it belongs to, which may have ended; or 0 */

    struct stream *prev, *next; /* of the context */
    UT_hash_handle hh;
};

struct context {
    uint64_t key; /* its handle */
    struct stream *streams;
    struct stream *legacy; /* NULL until it is used */
    size_t blocking_count; /* of its other streams */
    struct vector_clock
        of_destroyed_streams; /* work of destroyed streams that the host has not waited for */
    UT_hash_handle hh;
};

/* A stream that was not seen before is taken to be non-blocking. */
struct stream *stream_find(struct builder *builder, const struct thread *thread,
                           struct stream_ref ref);

void streams_create(struct builder *builder, const struct thread *thread,
                    const struct event *event);
void streams_destroy(struct builder *builder, const struct thread *thread,
                     const struct event *event);
void streams_destroy_context(struct builder *builder, uint64_t handle);
void streams_remove_thread(struct builder *builder, const struct thread *thread);

/* NULL unless the program made a stream with this handle. */
struct stream *stream_with_handle(const struct builder *builder, uint64_t handle);

struct context *context_find(struct builder *builder, uint64_t handle);

#endif
