#include "builder/graphs/resolved_graph.h"

#include "builder/graphs/node_scopes.h"
#include "builder/symbols/call_sites.h"
#include "builder/symbols/kernel_identity.h"

static void link_to_owner(struct resolved_graph *resolved, uint32_t index)
{
    struct exec_node *exec_node = &resolved->nodes[index];
    if (exec_node->owner == NO_INDEX) {
        resolved->top_count++;
        return;
    }
    struct exec_node *owner = &resolved->nodes[exec_node->owner];
    if (!owner->owned_count++)
        owner->first_owned = index;
    exec_node->is_conditional = owner->is_conditional || owner->operation.kind == NODE_CONDITIONAL;
}

static void add_order_ops(struct oom_guard *oom, struct resolved_graph *resolved,
                          const struct graph_desc *desc)
{
    const struct graph_desc_order_op *all = graph_desc_order_ops(desc);
    for (size_t first = 0, end = 0; first < desc->order_op_count; first = end) {
        while (end < desc->order_op_count && all[end].node == all[first].node)
            end++;
        struct order_ops *ops = alloc_zeroed(oom, sizeof *ops + (end - first) * sizeof *ops->items);
        for (size_t i = first; i < end; i++)
            ops->items[ops->count++] = all[i].op;
        resolved->nodes[all[first].node].order_ops = ops;
    }
}

void exec_node_take_order_ops(struct exec_node *exec_node, struct exec_node *update)
{
    free(exec_node->order_ops);
    exec_node->order_ops = update->order_ops;
    update->order_ops = NULL;
}

struct resolved_graph *resolved_graph_new(struct builder *builder, const struct graph_desc *desc)
{
    struct resolved_graph *resolved = alloc_zeroed(builder->oom, sizeof *resolved);
    resolved->nodes = alloc_zeroed(builder->oom, desc->node_count * sizeof *resolved->nodes);
    resolved->edges = alloc_zeroed(builder->oom, desc->edge_count * sizeof *resolved->edges);
    resolved->node_count = desc->node_count;
    resolved->edge_count = desc->edge_count;
    memcpy(resolved->edges, graph_desc_edges(desc), resolved->edge_count * sizeof *resolved->edges);

    for (uint32_t i = 0; i < resolved->node_count; i++) {
        const struct graph_desc_node *node = &graph_desc_nodes(desc)[i];
        resolved->nodes[i] = (struct exec_node){
            .operation = node->operation,
            .function = kernel_identity_resolve(builder, node->symbol, node->function),
            .run = node->handle ? node_scopes_hold_run(builder, node->handle) : NULL,
            .operator_run = node_scopes_operator(builder, node->handle),
            .caller = call_site_of_handle(builder, node->handle),
            .owner = node->owner,
            .body = node->body,
            .first_edge = node->first_edge,
            .edge_count = node->edge_count,
            .is_sink = true,
        };
        link_to_owner(resolved, i);
        resolved->has_conditional |= node->operation.kind == NODE_CONDITIONAL;
        resolved->has_loop |= node->operation.variant == VARIANT_WHILE;
        resolved->has_order_nodes |=
            node->operation.kind == NODE_EVENT || node->operation.kind == NODE_OTHER;
    }
    add_order_ops(builder->oom, resolved, desc);
    for (uint32_t i = 0; i < resolved->edge_count; i++)
        resolved->nodes[resolved->edges[i].from].is_sink = false;
    return resolved;
}

void resolved_graph_free(struct resolved_graph *resolved)
{
    if (!resolved)
        return;
    for (uint32_t i = 0; i < resolved->node_count; i++) {
        scope_run_release(resolved->nodes[i].run);
        free(resolved->nodes[i].order_ops);
    }
    free(resolved->nodes);
    free(resolved->edges);
    free(resolved);
}

struct fingerprint resolved_graph_fingerprint(const struct resolved_graph *resolved)
{
    XXH3_state_t structure, sizes;
    XXH3_128bits_reset(&structure);
    XXH3_128bits_reset(&sizes);
    for (uint32_t i = 0; i < resolved->node_count; i++) {
        const struct exec_node *exec_node = &resolved->nodes[i];
        const struct operation *operation = &exec_node->operation;
        const void *identities[] = {exec_node->function, run_scope(exec_node->run),
                                    exec_node->caller};
        uint32_t edge_count = resolved->is_inferred ? NO_INDEX : exec_node->edge_count;
        uint32_t place[] = {operation->kind,  operation->variant, operation->memory,
                            exec_node->owner, exec_node->body,    edge_count};
        XXH3_128bits_update(&structure, identities, sizeof identities);
        XXH3_128bits_update(&structure, place, sizeof place);
        XXH3_128bits_update(&sizes, operation, sizeof *operation);
        XXH3_128bits_update(&sizes, &exec_node->operator_run.id, sizeof(int64_t));
    }
    if (!resolved->is_inferred)
        XXH3_128bits_update(&structure, resolved->edges,
                            resolved->edge_count * sizeof *resolved->edges);
    return (struct fingerprint){XXH3_128bits_digest(&structure), XXH3_128bits_digest(&sizes)};
}

struct node *resolved_graph_common_scope(const struct resolved_graph *resolved)
{
    struct node *common = resolved->node_count ? run_scope(resolved->nodes[0].run) : NULL;
    for (uint32_t i = 1; common && i < resolved->node_count; i++) {
        struct node *other = run_scope(resolved->nodes[i].run);
        while (common && other && common != other) {
            if (common->depth > other->depth)
                common = common->parent;
            else
                other = other->parent;
        }
        if (!other)
            return NULL;
    }
    return common;
}
