#include "common/naming/cache.h"

#define HASH_NONFATAL_OOM 1
#define XXH_INLINE_ALL
#include <uthash.h>
#include <xxhash.h>

enum {
    MAX_CACHE_BYTES = 4 << 20
};

struct range_entry {
    UT_hash_handle hh;
    struct range_key key;
    struct range_meaning meaning;
    char name[];
};

struct range_key range_key_make(struct span domain, struct span name)
{
    XXH64_hash_t seed = domain.size > 0 ? XXH3_64bits(domain.data, domain.size) : 0;
    XXH128_hash_t digest = XXH3_128bits_withSeed(name.data, name.size, seed);
    return (struct range_key){digest.low64, digest.high64};
}

const struct range_meaning *range_cache_find(const struct range_cache *cache, struct range_key key)
{
    struct range_entry *entry;
    HASH_FIND_BYHASHVALUE(hh, cache->entries, &key, sizeof key, (unsigned)key.low, entry);
    return entry ? &entry->meaning : NULL;
}

const struct range_meaning *range_cache_add(struct range_cache *cache, struct range_key key,
                                            struct span name, struct range_meaning meaning)
{
    size_t bytes = sizeof(struct range_entry) + name.size + 1;
    if (cache->bytes + bytes > MAX_CACHE_BYTES)
        range_cache_clear(cache);

    struct range_entry *entry = malloc(bytes);
    if (!entry)
        return NULL;
    memcpy(entry->name, name.data, name.size);
    entry->name[name.size] = '\0';
    entry->key = key;
    entry->meaning = meaning;
    entry->meaning.name = entry->name;

    HASH_ADD_BYHASHVALUE(hh, cache->entries, key, sizeof key, (unsigned)key.low, entry);
    if (!entry->hh.tbl) {
        free(entry);
        return NULL;
    }
    cache->bytes += bytes;
    return &entry->meaning;
}

void range_cache_clear(struct range_cache *cache)
{
    struct range_entry *entry = cache->entries;

    HASH_CLEAR(hh, cache->entries);
    while (entry) {
        struct range_entry *next = entry->hh.next;
        free(entry);
        entry = next;
    }
    cache->bytes = 0;
}
