/* Where a step goes through the host: copies there and back, pageable copies, and waiting. */
#include "analysis/check/context.h"

#include <stdlib.h>
#include <string.h>

static bool is_copy(const struct node *node, const char *direction)
{
    return node->kind == NODE_MEMCPY && node->transfer && node->transfer->direction &&
           strcmp(node->transfer->direction, direction) == 0;
}

/* The copy to the device that follows `node`. In a CUDA graph a host node may lie between the two,
 * so the search passes through up to `hops` of those. */
static const struct node *copy_back_find(const struct check_context *context,
                                         const struct node *node, int64_t size_bytes, int hops)
{
    for (size_t i = 0; i < node->out_count; i++) {
        const struct node *next = node->out[i].dst;
        if (!is_next_in_line(context, &node->out[i]))
            continue;
        if (is_copy(next, "HtoD") && next->transfer->size_bytes == size_bytes)
            return next;
        const struct node *found = hops > 0 && next->kind == NODE_HOST && next->in_count == 1
                                       ? copy_back_find(context, next, size_bytes, hops - 1)
                                       : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static void round_trip_inspect(struct check_context *context, const struct node *node)
{
    const struct node *back = copy_back_find(context, node, node->transfer->size_bytes, 1);
    if (!back || !is_steady(context, back))
        return;
    struct finding *finding =
        finding_add_at(context, FINDING_HOST_ROUND_TRIP, node, "no GPU work lies in between");
    finding->count = period_runs(context, node);
    finding_charge(context, finding, node);
    finding_charge(context, finding, back);
}

static bool is_pageable_copy(const struct node *node)
{
    return node->kind == NODE_MEMCPY && node->transfer && node->transfer->memory &&
           strcmp(node->transfer->memory, "pageable") == 0;
}

void copies_inspect(struct check_context *context)
{
    const struct trace *trace = context->trace;
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (is_copy(node, "DtoH") && is_steady(context, node))
            round_trip_inspect(context, node);
        if (is_pageable_copy(node) && context->profile && is_steady(context, node)) {
            struct finding *finding =
                finding_add_at(context, FINDING_PAGEABLE_COPY, node, node->transfer->direction);
            finding->is_advice |= node->graph->id == 0 && !is_in_step_range(context, node);
            finding->count = period_runs(context, node);
            finding_charge(context, finding, node);
        }
    }
}

/* The ids between which a step launched its work, or only that in its ranges. Copies at its end
 * that only fetch results are left out: each is followed by a wait, and none of those holds the GPU
 * up. */
static struct id_range launch_range(const struct check_context *context, bool only_in_ranges)
{
    const struct step_run *run = context->typical;
    struct id_range range = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < run->execution_count + run->launch_count; i++) {
        const struct launch *launch =
            i < run->execution_count ? NULL : &run->launches[i - run->execution_count];
        const struct node *node = launch ? launch->node : run->executions[i].node;
        int64_t id = launch ? launch->first_execution_id : run->executions[i].id;
        if (only_in_ranges && !is_in_step_range(context, node))
            continue;
        if (id < range.first)
            range.first = id;
        if (id > range.last && !is_copy(node, "DtoH"))
            range.last = id;
    }
    return range;
}

static bool is_between(const struct host_call *call, struct id_range launches)
{
    return call->next_execution_id > launches.first && call->next_execution_id <= launches.last;
}

/* One node's syncs in the typical step. */
struct node_syncs {
    double all_ns;
    double count, ns; /* of those between the step's first and last launch */
    bool is_in_ranges;
};

static void sync_add(struct check_context *context, const struct node *node,
                     const struct node_syncs *syncs)
{
    const struct node_amounts *amounts = &context->amounts[node->index];
    const char *detail =
        arena_format(context->arena, "%s, with more of the step still to launch", node->name);
    struct finding *finding = finding_add_at(context, FINDING_HOST_SYNC, node, detail);
    finding->is_advice |= !syncs->is_in_ranges;
    finding->count = fmin(syncs->count, amounts->runs);
    finding->host_ns = syncs->all_ns > 0 ? amounts->host_ns * syncs->ns / syncs->all_ns : 0;
    removal_add(context, finding, node);
    /* In format 1, the syncs outside scopes share a node, which has the line of the first. */
    if (context->profile->lacks_launch_times && syncs->ns < syncs->all_ns) {
        finding->file = NULL;
        finding->line = UNKNOWN;
    }
}

/* Only a sync between a step's first and last launch is a finding: programs sync before and after a
 * step to time it and to read its results. Where no range says that the launches on both sides are
 * of one step, it is only advice. */
void syncs_inspect(struct check_context *context)
{
    const struct trace *trace = context->trace;
    const struct step_run *run = context->typical;
    struct id_range all = launch_range(context, false), in_ranges = launch_range(context, true);
    struct node_syncs *syncs = memory_array(trace->node_count, sizeof *syncs);
    for (size_t i = 0; i < run->host_call_count; i++) {
        const struct host_call *call = &run->host_calls[i];
        struct node_syncs *of_node = &syncs[call->node->index];
        of_node->all_ns += (double)known_or(call->duration_ns, 0);
        if (call->node->kind != NODE_SYNC || !is_between(call, all))
            continue;
        of_node->count++;
        of_node->ns += (double)known_or(call->duration_ns, 0);
        of_node->is_in_ranges |=
            is_in_step_range(context, call->node) && is_between(call, in_ranges);
    }
    for (size_t i = 0; i < trace->node_count; i++)
        if (syncs[i].count > 0 && is_steady(context, &trace->nodes[i]))
            sync_add(context, &trace->nodes[i], &syncs[i]);
    free(syncs);
}
