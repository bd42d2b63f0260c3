/* A table whose keys are the hashes of base/hash.h. Starts zeroed. */
#ifndef GRAPHEXPORT_BASE_KEY_TABLE_H
#define GRAPHEXPORT_BASE_KEY_TABLE_H

#include "base/hash.h"

struct key_entry {
    uint64_t key; /* 0 in a free entry */
    void *item;
    size_t count;
};

struct key_table {
    struct key_entry *entries;
    size_t count, capacity;
};

/* Adds an entry with no item and a count of 0 if the key is new. Borrowed until the next call. */
struct key_entry *key_table_entry(struct key_table *table, uint64_t key);

/* For a table that only numbers its keys, from 0 as they come: a new one gets the table's `count`.
 */
size_t key_table_index(struct key_table *table, uint64_t key);

void key_table_free(struct key_table *table);

#endif
