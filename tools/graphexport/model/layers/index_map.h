/* Numbers 64-bit hashes from 0, in the order in which they first come. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_INDEX_MAP_H
#define GRAPHEXPORT_MODEL_LAYERS_INDEX_MAP_H

#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
struct index_map {
    struct index_entry *entries;
    size_t count, capacity;
};

/* For a new hash, that is `count` as it was before. */
size_t index_map_add(struct index_map *map, uint64_t hash);

void index_map_free(struct index_map *map);

#endif
