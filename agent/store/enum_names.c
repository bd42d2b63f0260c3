#include "store/enum_names.h"

static const struct {
    const char *kind, *name, *op;
} kinds[] = {
    [NODE_LAYER] = {"layer"},
    [NODE_BRICK] = {"brick"},
    [NODE_SCOPE] = {"scope"},
    [NODE_KERNEL] = {"kernel", "(unnamed kernel)"},
    [NODE_MEMCPY] = {"memcpy", "memcpy", "Copy"},
    [NODE_MEMSET] = {"memset", "memset", "Fill"},
    [NODE_ALLOC] = {"alloc", "alloc"},
    [NODE_FREE] = {"free", "free"},
    [NODE_SYNC] = {"sync", "sync"},
    [NODE_HOST] = {"host", "host function"},
    [NODE_EVENT] = {"event", "event"},
    [NODE_EMPTY] = {"empty", "empty"},
    [NODE_CHILD_GRAPH] = {"child_graph", "child graph"},
    [NODE_CONDITIONAL] = {"conditional", "conditional"},
    [NODE_GRAPH_LAUNCH] = {"graph_launch", "(unknown graph)"},
    [NODE_FUNCTION] = {"function", "(unnamed function)"},
    [NODE_OTHER] = {"other", "other"},
};

static const struct {
    const char *name, *direction;
} variants[] = {
    [VARIANT_HOST_TO_DEVICE] = {"memcpy HtoD", "HtoD"},
    [VARIANT_DEVICE_TO_HOST] = {"memcpy DtoH", "DtoH"},
    [VARIANT_DEVICE_TO_DEVICE] = {"memcpy DtoD", "DtoD"},
    [VARIANT_HOST_TO_HOST] = {"memcpy HtoH", "HtoH"},
    [VARIANT_PEER_TO_PEER] = {"memcpy PtoP", "PtoP"},
    [VARIANT_STREAM_SYNC] = {"stream sync"},
    [VARIANT_EVENT_SYNC] = {"event sync"},
    [VARIANT_CONTEXT_SYNC] = {"context sync"},
    [VARIANT_EVENT_RECORD] = {"event record"},
    [VARIANT_EVENT_WAIT] = {"event wait"},
    [VARIANT_IF] = {"if"},
    [VARIANT_WHILE] = {"while"},
    [VARIANT_SWITCH] = {"switch"},
    [VARIANT_OVERFLOW] = {"(overflow)"},
    [VARIANT_REPORTED] = {"(reported)"},
};

const char *node_kind_name(enum node_kind kind)
{
    return kinds[kind].kind;
}

const char *edge_kind_name(enum edge_kind kind)
{
    static const char *const names[] = {
        [EDGE_DEPENDS] = "depends", [EDGE_SEQUENCE] = "sequence", [EDGE_CALLS] = "calls"};
    return names[kind];
}

const char *graph_origin_name(enum graph_origin origin)
{
    static const char *const names[] = {[GRAPH_EAGER] = "eager",
                                        [GRAPH_CAPTURE] = "capture",
                                        [GRAPH_EXPLICIT] = "explicit",
                                        [GRAPH_UPDATE] = "update"};
    return names[origin];
}

const char *direction_name(enum variant variant)
{
    return variants[variant].direction;
}

const char *memory_kind_name(enum memory_kind memory)
{
    static const char *const names[] = {[MEMORY_PAGEABLE] = "pageable",
                                        [MEMORY_PINNED] = "pinned",
                                        [MEMORY_MANAGED] = "managed",
                                        [MEMORY_DEVICE] = "device"};
    return names[memory];
}

const char *node_name(const struct node *node)
{
    if (node->name || node->function)
        return node->name;
    if (node->target)
        return node->target->name;
    const char *name = variants[node->operation.variant].name;
    return name ? name : kinds[node->operation.kind].name;
}

const char *node_op(const struct node *node)
{
    return node->function ? node->function->op : kinds[node->operation.kind].op;
}
