#include "source/cupti/graphs/graph_side_table.h"

#include "queue/queue.h"

#include <pthread.h>
#include <stdatomic.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct side_entry *entries;
static atomic_size_t entry_count; /* most programs have none, and then never take the lock */

void graph_side_table_add(const void *handle, enum variant variant, const CUgraph *bodies,
                          size_t body_count)
{
    graph_side_table_remove(handle);
    struct side_entry *entry = malloc(sizeof *entry + body_count * sizeof *bodies);
    if (!entry) {
        queue_lose(EVENT_DIAGNOSTIC);
        return;
    }
    *entry = (struct side_entry){handle, .variant = variant, body_count};
    for (size_t i = 0; i < body_count; i++)
        entry->bodies[i] = bodies[i];

    pthread_mutex_lock(&lock);
    HASH_ADD_PTR(entries, handle, entry);
    bool is_added = entry->hh.tbl != NULL;
    atomic_store(&entry_count, HASH_COUNT(entries));
    pthread_mutex_unlock(&lock);
    if (!is_added) {
        queue_lose(EVENT_DIAGNOSTIC);
        free(entry);
    }
}

const struct side_entry *graph_side_table_find(const void *handle)
{
    struct side_entry *entry;
    pthread_mutex_lock(&lock);
    HASH_FIND_PTR(entries, &handle, entry);
    pthread_mutex_unlock(&lock);
    return entry;
}

bool graph_side_table_remove(const void *handle)
{
    if (!atomic_load(&entry_count))
        return false;
    struct side_entry *entry;
    pthread_mutex_lock(&lock);
    HASH_FIND_PTR(entries, &handle, entry);
    if (entry)
        HASH_DEL(entries, entry);
    atomic_store(&entry_count, HASH_COUNT(entries));
    pthread_mutex_unlock(&lock);
    bool was_there = entry != NULL;
    free(entry);
    return was_there;
}
