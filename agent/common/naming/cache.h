/* The meanings of recent range names, in bounded memory. A zeroed struct is an empty cache. */
#ifndef AGENT_COMMON_NAMING_CACHE_H
#define AGENT_COMMON_NAMING_CACHE_H

#include "common/naming/meaning.h"
#include "common/naming/pattern.h"

struct range_cache {
    struct range_entry *entries;
    size_t bytes;
};

/* A digest of a domain and a name, wide enough to stand for them. */
struct range_key {
    uint64_t low, high;
};

struct range_key range_key_make(struct span domain, struct span name);

/* NULL if unknown. Borrowed until the next range_cache_add() or range_cache_clear(). */
const struct range_meaning *range_cache_find(const struct range_cache *cache, struct range_key key);

/* Stores `meaning` with a copy of `name` as its name, and returns it as range_cache_find() would.
 * A full cache is emptied first. NULL if out of memory. */
const struct range_meaning *range_cache_add(struct range_cache *cache, struct range_key key,
                                            struct span name, struct range_meaning meaning);

void range_cache_clear(struct range_cache *cache);

#endif
