/* The kinds of node in a trace. */
#ifndef AGENT_COMMON_NODE_KIND_H
#define AGENT_COMMON_NODE_KIND_H

#include <stdbool.h>

enum node_kind {
    NODE_LAYER,
    NODE_BRICK,
    NODE_SCOPE,
    NODE_KERNEL,
    NODE_MEMCPY,
    NODE_MEMSET,
    NODE_ALLOC,
    NODE_FREE,
    NODE_SYNC,
    NODE_HOST,
    NODE_EVENT,
    NODE_EMPTY,
    NODE_CHILD_GRAPH,
    NODE_CONDITIONAL,
    NODE_GRAPH_LAUNCH,
    NODE_FUNCTION,
    NODE_OTHER,
    NODE_KIND_COUNT,
};

/* As the column nodes.kind spells it. */
const char *node_kind_name(enum node_kind kind);

static inline bool node_kind_is_scope(enum node_kind kind)
{
    return kind == NODE_LAYER || kind == NODE_BRICK || kind == NODE_SCOPE;
}

/* Whether each run on the device gives an activity record. */
static inline bool node_kind_is_measured(enum node_kind kind)
{
    return kind == NODE_KERNEL || kind == NODE_MEMCPY || kind == NODE_MEMSET;
}

#endif
