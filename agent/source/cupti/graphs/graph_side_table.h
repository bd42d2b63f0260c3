/* What the driver reports once and cannot be asked for again: the bodies of each conditional node,
 * and which graphs a capture is extending. Thread-safe. */
#ifndef AGENT_SOURCE_CUPTI_GRAPHS_GRAPH_SIDE_TABLE_H
#define AGENT_SOURCE_CUPTI_GRAPHS_GRAPH_SIDE_TABLE_H

#include "event/event.h"
#include "source/cupti/library.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct side_entry {
    const void *handle;
    UT_hash_handle hh;
    enum variant variant;
    size_t body_count;
    CUgraph bodies[];
};

/* If memory runs out, the handle gets no entry. */
void graph_side_table_add(const void *handle, enum variant variant, const CUgraph *bodies,
                          size_t body_count);

/* NULL if there is none. It lasts until it is removed. */
const struct side_entry *graph_side_table_find(const void *handle);

/* Returns whether there was one. */
bool graph_side_table_remove(const void *handle);

#endif
