/* A device graph with its scopes and functions resolved: a blueprint that can be kept and changed.
 * A node's index in the plan is its slot. */
#ifndef AGENT_BUILDER_GRAPHS_RESOLVED_GRAPH_H
#define AGENT_BUILDER_GRAPHS_RESOLVED_GRAPH_H

#include "event/graph_desc.h"
#include "builder/scopes/scope_run.h"

struct slot {
    /* What an update may change. */
    struct operation operation;
    struct function *function;
    struct run *run; /* held */
    struct call *caller;

    uint64_t handle;
    uint32_t owner, body, first_edge, edge_count;
    uint32_t first_owned, owned_count;
    bool is_sink, is_disabled;
    bool is_conditional; /* it lies in a conditional's body, so only records tell whether it ran */
};

struct plan {
    struct slot *slots;
    struct blueprint_edge *edges;
    uint32_t slot_count, top_count, edge_count;
    bool has_conditional, has_loop;
};

/* Whether each run of it gives a record. */
static inline bool slot_is_measured(const struct slot *slot)
{
    enum node_kind kind = slot->operation.kind;
    return kind_is_measured(kind) && !slot->is_disabled &&
           (kind == NODE_KERNEL || slot->operation.bytes);
}

/* The blueprint that follows an event; NULL if there is none. */
static inline const struct blueprint *event_blueprint(const struct event *event)
{
    return event->tail_bytes ? event_tail(event) : NULL;
}

struct plan *plan_new(struct model *model, const struct blueprint *blueprint);
void plan_free(struct plan *plan);

/* Equal for plans with equal work, edges and scopes. */
XXH128_hash_t plan_fingerprint(const struct plan *plan);

/* The innermost scope that holds all of its nodes; NULL if there is none. */
struct node *plan_common_scope(const struct plan *plan);

#endif
