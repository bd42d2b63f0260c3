#include "queue/blob.h"

#include "queue/deferred_free.h"
#include "queue/queue.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUDGET_BYTES = 512 << 20
};

static atomic_size_t underway_bytes;

void cargo_push(struct event event, const void *bytes, size_t size)
{
    litter_sweep();
    bool fits = size && atomic_load(&underway_bytes) + size <= BUDGET_BYTES;
    void *copy = fits ? malloc(size < LITTER_MIN_BYTES ? LITTER_MIN_BYTES : size) : NULL;
    event.code.cargo = (struct cargo){copy, copy ? size : 0};
    if (copy)
        memcpy(copy, bytes, size);
    atomic_fetch_add(&underway_bytes, event.code.cargo.size);
    if (!queue_push_pieces(&event, NULL, 0))
        free(cargo_receive(&event).bytes);
    else if (copy)
        bell_ring(&queue_backlog_bell);
}

struct cargo cargo_receive(const struct event *event)
{
    atomic_fetch_sub(&underway_bytes, event->code.cargo.size);
    return event->code.cargo;
}

void cargo_release(struct cargo *cargo)
{
    litter_drop(cargo->bytes);
    *cargo = (struct cargo){0};
}
