/* A few blocks of one size, kept for reuse without a lock. Fresh memory would cost the program's
 * threads a page fault every 4 KB. */
#ifndef AGENT_BASE_BLOCK_POOL_H
#define AGENT_BASE_BLOCK_POOL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
    MAX_SPARES = 32
};

struct spares {
    _Atomic(void *) blocks[MAX_SPARES];
};

/* NULL if there is none. */
static inline void *spares_take(struct spares *spares)
{
    void *block = NULL;
    for (size_t i = 0; !block && i < MAX_SPARES; i++)
        if (atomic_load_explicit(&spares->blocks[i], memory_order_relaxed))
            block = atomic_exchange(&spares->blocks[i], NULL);
    return block;
}

/* False if there are enough, and the block is still the caller's. */
static inline bool spares_give(struct spares *spares, void *block)
{
    for (size_t i = 0; i < MAX_SPARES; i++) {
        void *none = NULL;
        if (atomic_compare_exchange_strong(&spares->blocks[i], &none, block))
            return true;
    }
    return false;
}

#endif
