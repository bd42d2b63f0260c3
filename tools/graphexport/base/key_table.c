#include "base/key_table.h"

#include "base/memory.h"

#include <stdlib.h>

static struct key_entry *entry_find(const struct key_table *table, uint64_t key)
{
    size_t slot = key & (table->capacity - 1);
    while (table->entries[slot].key && table->entries[slot].key != key)
        slot = (slot + 1) & (table->capacity - 1);
    return &table->entries[slot];
}

static void table_grow(struct key_table *table)
{
    struct key_table old = *table;
    table->capacity = old.capacity ? 2 * old.capacity : 64;
    table->entries = memory_array(table->capacity, sizeof *table->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *entry_find(table, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

struct key_entry *key_table_entry(struct key_table *table, uint64_t key)
{
    if (2 * table->count >= table->capacity)
        table_grow(table);
    key += !key;
    struct key_entry *entry = entry_find(table, key);
    table->count += !entry->key;
    entry->key = key;
    return entry;
}

size_t key_table_index(struct key_table *table, uint64_t key)
{
    struct key_entry *entry = key_table_entry(table, key);
    if (entry->count == 0)
        entry->count = table->count;
    return entry->count - 1;
}

void key_table_free(struct key_table *table)
{
    free(table->entries);
    *table = (struct key_table){0};
}
