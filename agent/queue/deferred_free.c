#include "queue/deferred_free.h"

#include <stdatomic.h>
#include <stdlib.h>

struct litter {
    struct litter *next;
};

static _Atomic(struct litter *) litter;

void litter_drop(void *block)
{
    if (!block)
        return;
    struct litter *piece = block, *next = atomic_load(&litter);
    do
        piece->next = next;
    while (!atomic_compare_exchange_weak(&litter, &next, piece));
}

void litter_sweep(void)
{
    for (struct litter *piece = atomic_exchange(&litter, NULL), *next; piece; piece = next) {
        next = piece->next;
        free(piece);
    }
}
