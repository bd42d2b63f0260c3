#include "analysis/check/context.h"

#include "trace/names.h"

#include <math.h>

static enum finding_period node_period(const struct step *step, const struct node *node)
{
    if (step->kind != STEP_NONE && step_has(step, node))
        return PERIOD_STEP;
    return node->graph->id != 0 && node->graph->launch_count > 0 ? PERIOD_REPLAY : PERIOD_RUN;
}

static double period_amount(const struct step *step, const struct node *node, int64_t sum)
{
    if (!is_known(sum))
        return NAN;
    enum finding_period period = node_period(step, node);
    if (period == PERIOD_REPLAY)
        return (double)sum / (double)node->graph->launch_count;
    return (double)sum * (period == PERIOD_STEP ? step_scale(step, node) : 1);
}

double period_runs(const struct check_context *context, const struct node *node)
{
    return period_amount(context->step, node, node->stats.count);
}

bool is_steady(const struct check_context *context, const struct node *node)
{
    if (node->stats.count <= 0)
        return false;
    /* More than half, so that work in only one of two steps does not count: it may be warm-up. */
    return node->graph->id != 0 || step_runs(context->step, node) > 0.5;
}

bool is_next_in_line(const struct edge *edge)
{
    if (edge->src->graph->id != 0)
        return true;
    /* Eager nodes are numbered as they first ran, so an edge back leads into the next step. */
    return edge->kind != EDGE_CALLS && edge->src->id < edge->dst->id &&
           edge->count > edge->dst->stats.count / 2;
}

struct finding *finding_add(struct check_context *context, enum finding_kind kind,
                            const char *scope, const char *detail)
{
    struct findings *findings = context->findings;
    struct finding *finding = &APPEND(findings->items, findings->count, context->capacity);
    *finding = (struct finding){
        .kind = kind,
        .scope = scope,
        .detail = detail,
        .gpu_ns = NAN,
        .host_ns = NAN,
        .bytes = NAN,
    };
    return finding;
}

struct finding *finding_add_at(struct check_context *context, enum finding_kind kind,
                               const struct node *node, const char *detail)
{
    struct finding *finding = finding_add(context, kind, node_scope_path(node), detail);
    finding->period = node_period(context->step, node);
    finding->graph = node->graph;
    finding->nodes = arena_array(&context->findings->arena, 1, sizeof(struct node *));
    finding->nodes[finding->node_count++] = node;
    return finding;
}

void finding_charge(const struct check_context *context, struct finding *finding,
                    const struct node *node)
{
    const struct step *step = context->step;
    double gpu_ns = period_amount(step, node, node_estimated_ns(node));
    real_add_to(&finding->gpu_ns, gpu_ns);
    real_add_to(&finding->host_ns, period_amount(step, node, node->stats.host_ns));
    real_add_to(&finding->bytes, period_amount(step, node, node->stats.bytes));
    if (!isnan(gpu_ns))
        finding->timing |= node_timing(node);
}
