/* A few blocks of one size, kept for reuse without a lock. Fresh memory would cost the program's
 * threads a page fault every 4 KB. */
#ifndef AGENT_BASE_BLOCK_POOL_H
#define AGENT_BASE_BLOCK_POOL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
    BLOCK_POOL_CAPACITY = 32
};

struct block_pool {
    _Atomic(void *) blocks[BLOCK_POOL_CAPACITY];
};

/* NULL if there is none. */
static inline void *block_pool_take(struct block_pool *pool)
{
    void *block = NULL;
    for (size_t i = 0; !block && i < BLOCK_POOL_CAPACITY; i++)
        if (atomic_load_explicit(&pool->blocks[i], memory_order_relaxed))
            block = atomic_exchange(&pool->blocks[i], NULL);
    return block;
}

/* False if the pool is full; the caller then still owns the block. */
static inline bool block_pool_put(struct block_pool *pool, void *block)
{
    for (size_t i = 0; i < BLOCK_POOL_CAPACITY; i++) {
        void *none = NULL;
        if (atomic_compare_exchange_strong(&pool->blocks[i], &none, block))
            return true;
    }
    return false;
}

#endif
