#include "model/layers/index_map.h"

#include "base/memory.h"

#include <stdlib.h>

struct index_entry {
    uint64_t hash;
    size_t number; /* its index plus one; 0 if the entry is free */
};

static struct index_entry *entry_find(const struct index_map *map, uint64_t hash)
{
    size_t slot = hash & (map->capacity - 1);
    while (map->entries[slot].number && map->entries[slot].hash != hash)
        slot = (slot + 1) & (map->capacity - 1);
    return &map->entries[slot];
}

static void map_grow(struct index_map *map)
{
    struct index_map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = memory_array(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].number)
            *entry_find(map, old.entries[i].hash) = old.entries[i];
    free(old.entries);
}

size_t index_map_add(struct index_map *map, uint64_t hash)
{
    if (2 * map->count >= map->capacity)
        map_grow(map);
    struct index_entry *entry = entry_find(map, hash);
    if (!entry->number)
        *entry = (struct index_entry){hash, ++map->count};
    return entry->number - 1;
}

void index_map_free(struct index_map *map)
{
    free(map->entries);
}
