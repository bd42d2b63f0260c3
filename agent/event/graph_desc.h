/* A device graph as the driver describes it, flat enough to follow an event: this header, then the
 * nodes, the aliases, the edges and the symbols. */
#ifndef AGENT_EVENT_GRAPH_DESC_H
#define AGENT_EVENT_GRAPH_DESC_H

#include "event/event.h"

#define NO_INDEX UINT32_MAX

struct blueprint {
    uint32_t node_count, alias_count, edge_count, symbol_bytes;
};

/* The top graph's nodes come first. Those of one owner stand together, somewhere after it, by body
 * and then in the order of their creation. */
struct blueprint_node {
    struct operation operation;
    uint64_t handle, function;
    uint32_t owner, body;            /* the owner's index, or NO_INDEX */
    uint32_t first_edge, edge_count; /* its dependencies, in the driver's order */
    uint32_t symbol;                 /* offset of a kernel's symbol, or NO_INDEX */
};

/* The id under which records will name a node. */
struct blueprint_alias {
    uint64_t id;
    uint32_t node;
};

struct blueprint_edge {
    uint32_t from;
    uint32_t is_programmatic;
};

static inline const struct blueprint_node *blueprint_nodes(const struct blueprint *blueprint)
{
    return (const void *)(blueprint + 1);
}

static inline const struct blueprint_alias *blueprint_aliases(const struct blueprint *blueprint)
{
    return (const void *)(blueprint_nodes(blueprint) + blueprint->node_count);
}

static inline const struct blueprint_edge *blueprint_edges(const struct blueprint *blueprint)
{
    return (const void *)(blueprint_aliases(blueprint) + blueprint->alias_count);
}

/* Empty if the node has none. */
static inline const char *blueprint_symbol(const struct blueprint *blueprint,
                                           const struct blueprint_node *node)
{
    const char *symbols = (const void *)(blueprint_edges(blueprint) + blueprint->edge_count);
    return node->symbol == NO_INDEX ? "" : symbols + node->symbol;
}

#endif
