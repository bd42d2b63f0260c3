#include "common/node_kind.h"

const char *node_kind_name(enum node_kind kind)
{
    static const char *const names[NODE_KIND_COUNT] = {
        [NODE_LAYER] = "layer",
        [NODE_BRICK] = "brick",
        [NODE_SCOPE] = "scope",
        [NODE_KERNEL] = "kernel",
        [NODE_MEMCPY] = "memcpy",
        [NODE_MEMSET] = "memset",
        [NODE_ALLOC] = "alloc",
        [NODE_FREE] = "free",
        [NODE_SYNC] = "sync",
        [NODE_HOST] = "host",
        [NODE_EVENT] = "event",
        [NODE_EMPTY] = "empty",
        [NODE_CHILD_GRAPH] = "child_graph",
        [NODE_CONDITIONAL] = "conditional",
        [NODE_GRAPH_LAUNCH] = "graph_launch",
        [NODE_FUNCTION] = "function",
        [NODE_OTHER] = "other",
    };
    return names[kind];
}
