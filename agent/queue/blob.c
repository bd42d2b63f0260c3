#include "queue/blob.h"

#include "queue/deferred_free.h"
#include "queue/queue.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUDGET_BYTES = 512 << 20
};

static atomic_size_t underway_bytes;

void blob_push(struct event event, const void *bytes, size_t size)
{
    deferred_free_run();
    bool fits = size && atomic_load(&underway_bytes) + size <= BUDGET_BYTES;
    void *copy =
        fits ? malloc(size < DEFERRED_FREE_MIN_BYTES ? DEFERRED_FREE_MIN_BYTES : size) : NULL;
    event.code.blob = (struct blob){copy, copy ? size : 0};
    if (copy)
        memcpy(copy, bytes, size);
    atomic_fetch_add(&underway_bytes, event.code.blob.size);
    if (!queue_push_parts(&event, NULL, 0))
        free(blob_receive(&event).bytes);
    else if (copy)
        eventcount_notify(&queue_backlog);
}

struct blob blob_receive(const struct event *event)
{
    atomic_fetch_sub(&underway_bytes, event->code.blob.size);
    return event->code.blob;
}

void blob_release(struct blob *blob)
{
    deferred_free_add(blob->bytes);
    *blob = (struct blob){0};
}
