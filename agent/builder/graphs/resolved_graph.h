/* A graph_desc whose handles are resolved to scopes and functions. It outlives the event, and
 * updates change it in place. Its nodes have the same indexes as in the graph_desc. */
#ifndef AGENT_BUILDER_GRAPHS_RESOLVED_GRAPH_H
#define AGENT_BUILDER_GRAPHS_RESOLVED_GRAPH_H

#include "builder/scopes/scope_run.h"
#include "event/graph_desc.h"

struct order_ops {
    size_t count;
    struct order_op items[];
};

struct exec_node {
    /* What an update may change. */
    struct operation operation;
    struct function *function;
    struct scope_run *run; /* holds a reference */
    struct operator_run operator_run;
    struct call_site *caller;
    struct order_ops *order_ops; /* owned; NULL if it has none */

    uint32_t owner, body, first_edge, edge_count;
    uint32_t first_owned, owned_count;
    bool is_sink, is_disabled;
    bool is_conditional; /* inside a conditional's body, so only a record shows that it ran */
};

struct resolved_graph {
    struct exec_node *nodes;
    struct graph_desc_edge *edges;
    uint32_t node_count, top_count, edge_count;
    bool has_conditional, has_loop;
    bool has_order_nodes; /* nodes that may have order_ops */
    bool is_inferred; /* from one replay's records, so its edges' types are only what that showed */
};

/* Whether each run of the node gives an activity record. */
static inline bool exec_node_is_measured(const struct exec_node *exec_node)
{
    enum node_kind kind = exec_node->operation.kind;
    return node_kind_is_measured(kind) && !exec_node->is_disabled &&
           (kind == NODE_KERNEL || exec_node->operation.bytes);
}

/* The graph_desc in an event's tail; NULL if there is none. */
static inline const struct graph_desc *event_graph_desc(const struct event *event)
{
    return event->tail_bytes ? event_tail(event) : NULL;
}

struct resolved_graph *resolved_graph_new(struct builder *builder, const struct graph_desc *desc);
void resolved_graph_free(struct resolved_graph *resolved);

struct fingerprint {
    XXH128_hash_t structure; /* kernels, kinds of work, edges, scopes and call stacks */
    XXH128_hash_t sizes;     /* launch shapes and bytes */
};

struct fingerprint resolved_graph_fingerprint(const struct resolved_graph *resolved);
/* Replaces the node's order_ops by those of the same node in `update`, which loses them. */
void exec_node_take_order_ops(struct exec_node *exec_node, struct exec_node *update);

/* The innermost scope that holds all of its nodes; NULL if there is none. */
struct node *resolved_graph_common_scope(const struct resolved_graph *resolved);

#endif
