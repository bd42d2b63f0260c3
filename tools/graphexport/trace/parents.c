#include "trace/parents.h"

#include <inttypes.h>

/* Above TRACE_MAX_DEPTH if the parents form a cycle. Those of earlier nodes are known. */
static int depth_find(const struct node *node)
{
    int depth = 0;
    const struct node *parent = node->parent;
    for (; parent && parent >= node && depth <= TRACE_MAX_DEPTH; parent = parent->parent)
        depth++;
    return parent && parent < node ? depth + parent->depth + 1 : depth;
}

bool node_parents_link(struct trace *trace, const int64_t *parent_ids, bool *is_ordered,
                       struct error *err)
{
    for (size_t i = 0; i < trace->node_count; i++)
        trace->nodes[i].parent = is_known(parent_ids[i]) ? trace_node(trace, parent_ids[i]) : NULL;
    for (size_t i = 0; i < trace->node_count; i++) {
        struct node *node = &trace->nodes[i];
        const struct node *parent = node->parent;
        node->depth = depth_find(node);
        if (node->depth > TRACE_MAX_DEPTH)
            return error_set(err,
                             "%s is corrupt: node %" PRId64
                             " is nested more than %d deep, or its nesting forms a cycle",
                             trace->path, node->id, TRACE_MAX_DEPTH);
        if (is_known(parent_ids[i]) &&
            (!parent || !node_is_scope(parent) || parent->graph != node->graph))
            return error_set(
                err, "%s is corrupt: the parent of node %" PRId64 " is no scope of its graph",
                trace->path, node->id);
        *is_ordered &= !parent || parent < node;
        node->path = parent ? parent->inner_path : "";
        node->own_layer = parent && parent->layer == node->layer ? UNKNOWN : node->layer;
        node->own_category =
            parent && text_compare(parent->category, node->category) == 0 ? NULL : node->category;
    }
    return true;
}
