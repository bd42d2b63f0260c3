#include "source/cupti/graphs/graph_side_table.h"

#include "queue/queue.h"

#include <pthread.h>
#include <stdatomic.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct entry {
    const void *handle;
    struct side_entry *side_entry;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct entry *entries;
static atomic_size_t entry_count; /* most programs have none, and then never take the lock */

static void entry_free(struct entry *entry)
{
    if (entry)
        free(entry->side_entry);
    free(entry);
}

void graph_side_table_add(const void *handle, enum variant variant, const CUgraph *bodies,
                          size_t body_count)
{
    graph_side_table_remove(handle);
    struct entry *entry = calloc(1, sizeof *entry);
    if (!entry ||
        !(entry->side_entry = malloc(sizeof *entry->side_entry + body_count * sizeof *bodies))) {
        queue_lose(EVENT_DIAGNOSTIC);
        entry_free(entry);
        return;
    }
    entry->handle = handle;
    *entry->side_entry = (struct side_entry){variant, body_count};
    for (size_t i = 0; i < body_count; i++)
        entry->side_entry->bodies[i] = bodies[i];

    pthread_mutex_lock(&lock);
    HASH_ADD_PTR(entries, handle, entry);
    bool is_added = entry->hh.tbl != NULL;
    atomic_store(&entry_count, HASH_COUNT(entries));
    pthread_mutex_unlock(&lock);
    if (!is_added) {
        queue_lose(EVENT_DIAGNOSTIC);
        entry_free(entry);
    }
}

const struct side_entry *graph_side_table_find(const void *handle)
{
    struct entry *entry;
    pthread_mutex_lock(&lock);
    HASH_FIND_PTR(entries, &handle, entry);
    pthread_mutex_unlock(&lock);
    return entry ? entry->side_entry : NULL;
}

bool graph_side_table_remove(const void *handle)
{
    if (!atomic_load(&entry_count))
        return false;
    struct entry *entry;
    pthread_mutex_lock(&lock);
    HASH_FIND_PTR(entries, &handle, entry);
    if (entry)
        HASH_DEL(entries, entry);
    atomic_store(&entry_count, HASH_COUNT(entries));
    pthread_mutex_unlock(&lock);
    bool was_there = entry != NULL;
    entry_free(entry);
    return was_there;
}
