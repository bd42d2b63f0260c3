/* The scopes of the eager graph, by path. */
#ifndef GRAPHEXPORT_TRACE_SCOPE_INDEX_H
#define GRAPHEXPORT_TRACE_SCOPE_INDEX_H

#include "trace/trace.h"

struct scope_index {
    const struct node **scopes;
    size_t count;
};

/* Borrows the trace. */
struct scope_index scope_index_create(const struct trace *trace);
void scope_index_free(struct scope_index *index);

/* The scope whose inner_path this is; NULL if there is none. */
const struct node *scope_index_find(const struct scope_index *index, const char *path);

#endif
