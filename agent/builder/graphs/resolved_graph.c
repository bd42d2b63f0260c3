#include "builder/graphs/resolved_graph.h"

#include "builder/symbols/call_sites.h"
#include "builder/graphs/captures.h"
#include "builder/symbols/functions.h"

static void link_to_owner(struct plan *plan, uint32_t index)
{
    struct slot *slot = &plan->slots[index];
    if (slot->owner == NO_INDEX) {
        plan->top_count++;
        return;
    }
    struct slot *owner = &plan->slots[slot->owner];
    if (!owner->owned_count++)
        owner->first_owned = index;
    slot->is_conditional = owner->is_conditional || owner->operation.kind == NODE_CONDITIONAL;
}

struct plan *plan_new(struct model *model, const struct blueprint *blueprint)
{
    struct plan *plan = memory_new(sizeof *plan);
    plan->slots = memory_new(blueprint->node_count * sizeof *plan->slots);
    plan->edges = memory_new(blueprint->edge_count * sizeof *plan->edges);
    plan->slot_count = blueprint->node_count;
    plan->edge_count = blueprint->edge_count;
    memcpy(plan->edges, blueprint_edges(blueprint), plan->edge_count * sizeof *plan->edges);

    for (uint32_t i = 0; i < plan->slot_count; i++) {
        const struct blueprint_node *node = &blueprint_nodes(blueprint)[i];
        plan->slots[i] = (struct slot){
            .operation = node->operation,
            .function = function_launched(model, blueprint_symbol(blueprint, node), node->function),
            .run = captures_hold_run(model, node->handle),
            .caller = calls_of_handle(model, node->handle),
            .handle = node->handle,
            .owner = node->owner,
            .body = node->body,
            .first_edge = node->first_edge,
            .edge_count = node->edge_count,
            .is_sink = true,
        };
        link_to_owner(plan, i);
        plan->has_conditional |= node->operation.kind == NODE_CONDITIONAL;
        plan->has_loop |= node->operation.variant == VARIANT_WHILE;
    }
    for (uint32_t i = 0; i < plan->edge_count; i++)
        plan->slots[plan->edges[i].from].is_sink = false;
    return plan;
}

void plan_free(struct plan *plan)
{
    if (!plan)
        return;
    for (uint32_t i = 0; i < plan->slot_count; i++)
        run_release(plan->slots[i].run);
    free(plan->slots);
    free(plan->edges);
    free(plan);
}

XXH128_hash_t plan_fingerprint(const struct plan *plan)
{
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    for (uint32_t i = 0; i < plan->slot_count; i++) {
        const struct slot *slot = &plan->slots[i];
        int64_t place[] = {slot->function ? slot->function->id : 0,
                           slot->run ? slot->run->scope->id : 0, slot->owner, slot->body,
                           slot->edge_count};
        XXH3_128bits_update(&state, &slot->operation, sizeof slot->operation);
        XXH3_128bits_update(&state, place, sizeof place);
    }
    XXH3_128bits_update(&state, plan->edges, plan->edge_count * sizeof *plan->edges);
    return XXH3_128bits_digest(&state);
}

struct node *plan_common_scope(const struct plan *plan)
{
    struct node *common = plan->slot_count ? run_scope(plan->slots[0].run) : NULL;
    for (uint32_t i = 1; common && i < plan->slot_count; i++) {
        struct node *other = run_scope(plan->slots[i].run);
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
