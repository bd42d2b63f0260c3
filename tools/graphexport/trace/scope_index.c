#include "trace/scope_index.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static int by_inner_path(const void *left, const void *right)
{
    return strcmp((*(const struct node *const *)left)->inner_path,
                  (*(const struct node *const *)right)->inner_path);
}

struct scope_index scope_index_create(const struct trace *trace)
{
    struct scope_index index = {memory_array(trace->node_count, sizeof(struct node *)), 0};
    for (size_t i = 0; i < trace->node_count; i++)
        if (trace->nodes[i].graph->id == 0 && node_is_scope(&trace->nodes[i]))
            index.scopes[index.count++] = &trace->nodes[i];
    qsort(index.scopes, index.count, sizeof(struct node *), by_inner_path);
    return index;
}

void scope_index_free(struct scope_index *index)
{
    free(index->scopes);
}

const struct node *scope_index_find(const struct scope_index *index, const char *path)
{
    const struct node *key = &(struct node){.inner_path = path};
    const struct node **scope =
        bsearch(&key, index->scopes, index->count, sizeof(struct node *), by_inner_path);
    return scope ? *scope : NULL;
}
