#include "queue/deferred_free.h"

#include <stdatomic.h>
#include <stdlib.h>

struct block {
    struct block *next;
};

static _Atomic(struct block *) deferred;

void deferred_free_add(void *block)
{
    if (!block)
        return;
    struct block *entry = block, *next = atomic_load(&deferred);
    do
        entry->next = next;
    while (!atomic_compare_exchange_weak(&deferred, &next, entry));
}

void deferred_free_run(void)
{
    for (struct block *entry = atomic_exchange(&deferred, NULL), *next; entry; entry = next) {
        next = entry->next;
        free(entry);
    }
}
