/* Where a step goes through the host: copies there and back, pageable copies, and waiting. */
#include "analysis/check/context.h"
#include "model/step/step_run.h"

#include <stdlib.h>
#include <string.h>

static bool is_copy(const struct node *node, const char *direction)
{
    return node->kind == NODE_MEMCPY && node->transfer && node->transfer->direction &&
           strcmp(node->transfer->direction, direction) == 0;
}

/* With no range around the step, nothing tells which eager copies belong to it, so all count. */
static bool may_be_steady(const struct check_context *context, const struct node *node)
{
    return is_steady(context, node) ||
           (context->step->kind == STEP_REPLAY && node->stats.count > 0);
}

/* The copy to the device that follows `node`. In a CUDA graph a host node may lie between the two,
 * so the search passes through up to `hops` of those. */
static const struct node *copy_back_find(const struct node *node, int64_t size_bytes, int hops)
{
    for (size_t i = 0; i < node->out_count; i++) {
        const struct node *next = node->out[i].dst;
        if (!is_next_in_line(&node->out[i]))
            continue;
        if (is_copy(next, "HtoD") && next->transfer->size_bytes == size_bytes)
            return next;
        const struct node *found = hops > 0 && next->kind == NODE_HOST && next->in_count == 1
                                       ? copy_back_find(next, size_bytes, hops - 1)
                                       : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static void round_trip_inspect(struct check_context *context, const struct node *node)
{
    const struct node *back = copy_back_find(node, node->transfer->size_bytes, 1);
    if (!back || !may_be_steady(context, back))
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
        if (is_copy(node, "DtoH") && may_be_steady(context, node))
            round_trip_inspect(context, node);
        if (is_pageable_copy(node) && context->step->kind != STEP_NONE &&
            is_steady(context, node)) {
            struct finding *finding =
                finding_add_at(context, FINDING_PAGEABLE_COPY, node, node->transfer->direction);
            finding->count = period_runs(context, node);
            finding_charge(context, finding, node);
        }
    }
}

/* The ids between which a step launched its work. Copies at its end that only fetch results are
 * left out: each is followed by a wait, and none of those holds the GPU up. */
struct id_span {
    int64_t first_id, last_id;
};

static struct id_span work_span(const struct step_run *run)
{
    struct id_span span = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < run->execution_count + run->launch_count; i++) {
        bool is_eager = i < run->execution_count;
        int64_t id = is_eager ? run->executions[i].id
                              : run->launches[i - run->execution_count].first_execution_id;
        if (id < span.first_id)
            span.first_id = id;
        if (id > span.last_id && !(is_eager && is_copy(run->executions[i].node, "DtoH")))
            span.last_id = id;
    }
    return span;
}

/* The last step whose launches the trace holds to the end, if there is one. */
static bool last_step_load(struct step_run *run, const struct step *step, struct error *err)
{
    if (!step_run_load(run, step, INT64_MAX, err))
        return false;
    if (!run->may_be_cut)
        return true;
    struct step_run earlier = {0};
    bool succeeded = step_run_load(&earlier, step, run->id, err);
    step_run_free(earlier.found ? run : &earlier);
    if (earlier.found)
        *run = earlier;
    return succeeded;
}

/* Only a sync between a step's first and last launch is a finding: programs sync before and after a
 * step to time it and to read its results. The last step shows which syncs lie in between. */
bool syncs_inspect(struct check_context *context, struct error *err)
{
    const struct trace *trace = context->trace;
    bool any = false;
    for (size_t i = 0; i < trace->node_count && !any; i++)
        any = trace->nodes[i].kind == NODE_SYNC && is_steady(context, &trace->nodes[i]);
    if (!any || context->step->kind != STEP_SCOPE)
        return true;

    struct step_run run = {0};
    bool succeeded = last_step_load(&run, context->step, err);
    struct id_span span = work_span(&run);
    bool *reported = memory_array(trace->node_count, sizeof *reported);
    for (size_t i = 0; succeeded && i < run.host_call_count; i++) {
        const struct host_call *call = &run.host_calls[i];
        const struct node *node = call->node;
        if (node->kind != NODE_SYNC || reported[node->index] || !is_steady(context, node) ||
            call->next_execution_id <= span.first_id || call->next_execution_id > span.last_id)
            continue;
        reported[node->index] = true;
        const char *detail =
            arena_format(context->arena, "%s, with more of the step still to launch", node->name);
        struct finding *finding = finding_add_at(context, FINDING_HOST_SYNC, node, detail);
        finding->count = period_runs(context, node);
        finding_charge(context, finding, node);
    }
    free(reported);
    step_run_free(&run);
    return succeeded;
}
