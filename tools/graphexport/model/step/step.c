#include "model/step/step.h"

#include "model/step/non_capture_runs.h"
#include "model/step/step_choice.h"
#include "model/step/unfinished.h"
#include "trace/names.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct step_weight {
    double scale;
    double self_ns, total_ns;
    int64_t open_runs, capture_runs; /* of a scope of graph 0 */
};

/* A CUDA graph's part in the step. */
struct graph_weight {
    double step_launches;
    double nodes_ns; /* of all its replays, from its nodes; NAN if they were never timed */
    double step_ns;  /* of the step's replays, from their graph_launch nodes */
    bool is_sampled; /* a node or a graph_launch lacks the time of some run */
};

/* Whether the node's time is its own, not a sum of others'. */
static bool is_work(const struct node *node)
{
    return !node_is_scope(node) && !node_is_owner(node) && node->kind != NODE_GRAPH_LAUNCH &&
           node->kind != NODE_FUNCTION;
}

static void launch_add(struct graph_weight *graph, const struct node *launch, double part)
{
    graph->step_launches += part * (double)known_or(launch->stats.count, 0);
    graph->step_ns += part * (double)known_or(launch->stats.total_ns, 0);
    graph->is_sampled |=
        launch->stats.timed_count != launch->stats.count || launch->stats.self_ns > 0;
}

static void eager_scales_set(struct step *step, const struct unfinished *unfinished,
                             const int64_t *non_capture_runs, struct graph_weight *graphs)
{
    double per_step = 1 / (double)step->count;
    for (size_t i = 0; i < step->scope_count; i++)
        step->weights[step->scopes[i]->index].scale = per_step;
    for (size_t i = 0; i < step->trace->node_count; i++) {
        const struct node *node = &step->trace->nodes[i];
        if (node->graph->id != 0)
            continue;
        if (step->kind == STEP_NONE || (step->graph && node->target == step->graph) ||
            (node->parent && step_has(step, node->parent)))
            step->weights[i].scale = per_step;
        int64_t runs = unfinished->finished_runs[i];
        if (node_is_scope(node) && runs > 0) {
            step->weights[i].capture_runs = runs - non_capture_runs[i];
            runs = non_capture_runs[i];
        }
        step->weights[i].open_runs = unfinished->open_runs[i];
        double part = node->stats.count > 0 ? (double)runs / (double)node->stats.count : 1;
        step->weights[i].scale *= part;
        if (node->target && step_has(step, node))
            launch_add(&graphs[node->target->index], node, part);
    }
}

static void replayed_scales_set(struct step *step, struct graph_weight *graphs)
{
    for (size_t i = 0; i < step->trace->node_count; i++) {
        const struct node *node = &step->trace->nodes[i];
        struct graph_weight *graph = &graphs[node->graph->index];
        if (node->graph->id == 0)
            continue;
        if (step->kind == STEP_NONE || node->graph == step->graph)
            step->weights[i].scale = 1 / (double)step->count;
        else if (node->graph->launch_count > 0)
            step->weights[i].scale =
                graph->step_launches / (double)node->graph->launch_count / (double)step->count;
        if (is_work(node))
            real_add_to(&graph->nodes_ns, known_real(node_estimated_ns(node)));
        graph->is_sampled |= is_work(node) && node_is_sampled(node);
    }
}

/* A graph's nodes sum up all of its replays, also those outside the step. This factor scales their
 * times so that they add up to the measured time of the step's own replays. */
static double replay_scale(const struct graph *graph, const struct graph_weight *weight)
{
    double part = weight->step_launches / (double)graph->launch_count;
    bool is_fitted = !weight->is_sampled && part > 0 && part < 1 && weight->nodes_ns > 0;
    return is_fitted ? weight->step_ns / (part * weight->nodes_ns) : 1;
}

static void own_time_set(struct step *step, const struct node *node,
                         const struct graph_weight *graphs)
{
    struct step_weight *weight = &step->weights[node->index];
    bool is_launch = node->kind == NODE_GRAPH_LAUNCH;
    if (!is_launch && !is_work(node))
        return;
    double nodes_ns = node->target ? graphs[node->target->index].nodes_ns : NAN;
    if (is_launch && node->target && !isnan(nodes_ns) && node->target->launch_count > 0) {
        /* Its own measurements, if it has one of every replay, else its part of the graph's. */
        bool exact = !graphs[node->target->index].is_sampled;
        double part = known_real(node->stats.count) / (double)node->target->launch_count;
        weight->total_ns =
            weight->scale * (exact ? known_real(node->stats.total_ns) : part * nodes_ns);
    } else if (node_is_overflow(node)) {
        /* Its count includes calls that take no GPU time, and its total the replays of graphs whose
         * nodes the whole run holds too. */
        int64_t ns = step->kind == STEP_NONE ? node->stats.self_ns : node->stats.total_ns;
        weight->total_ns = weight->self_ns = weight->scale * known_real(ns);
        step->has_untimed_work |= trace_diagnostic(step->trace, "sampled") != NULL;
    } else {
        double fit = replay_scale(node->graph, &graphs[node->graph->index]);
        weight->total_ns = weight->self_ns =
            weight->scale * fit * known_real(node_estimated_ns(node));
        step->estimated |= node_is_sampled(node);
    }
    if (!isnan(weight->total_ns) || (is_launch && node->stats.count > 0))
        step->timing |= node_timing(node);
}

/* Whether the node ran, and no time stands for it. */
static bool is_unmeasured(const struct step *step, const struct node *node,
                          const struct graph_weight *graphs)
{
    if (node->stats.count <= 0 || !isnan(step_total_ns(step, node)))
        return false;
    if (node->graph->id != 0) /* else the times are those of whole replays */
        return node_is_gpu_work(node) && !isnan(graphs[node->graph->index].nodes_ns);
    return node_is_gpu_work(node) || (node->target && node->target->unconditional_count > 0);
}

static void times_set(struct step *step, const struct graph_weight *graphs)
{
    const struct trace *trace = step->trace;
    for (size_t i = 0; i < trace->node_count; i++)
        step->weights[i].self_ns = step->weights[i].total_ns = NAN;
    double gpu_ns = NAN;
    for (size_t i = trace->node_count; i-- > 0;) {
        const struct node *node = &trace->nodes[i];
        if (!step_has(step, node))
            continue;
        own_time_set(step, node, graphs);
        step->has_untimed_work |= is_unmeasured(step, node, graphs);
        real_add_to(&gpu_ns, step->weights[i].self_ns);
        /* What an owner holds is counted by the scopes of that work itself. */
        const struct node *outers[] = {node_is_owner(node) ? NULL : node->parent,
                                       node_is_scope(node) ? NULL : node->owner};
        for (size_t k = 0; k < ARRAY_COUNT(outers); k++)
            if (outers[k] && step_has(step, outers[k])) {
                double *total_ns = &step->weights[outers[k]->index].total_ns;
                *total_ns = real_add(*total_ns, step->weights[i].total_ns);
            }
    }
    step->gpu_ns = known_round(gpu_ns);
}

static char *description_make(const struct step *step)
{
    if (step->kind == STEP_NONE)
        return memory_text("the whole run");
    if (step->kind == STEP_REPLAY && graph_is_nameless(step->graph))
        return memory_format("one replay of graph %" PRId64, step->graph->id);
    if (step->kind == STEP_REPLAY)
        return memory_format("one replay of graph %" PRId64 " '%s'", step->graph->id,
                             step->graph->name);
    if (step->scope_count == 1)
        return memory_format("one run of '%s'", step->scope->inner_path);
    return memory_format("one pass through the %zu scopes from '%s' to '%s'", step->scope_count,
                         step->scopes[0]->inner_path, step->scopes[step->scope_count - 1]->name);
}

static struct step *step_finish(struct step *step)
{
    const struct trace *trace = step->trace;
    struct graph_weight *graphs = memory_array(trace->graph_count, sizeof *graphs);
    for (size_t i = 0; i < trace->graph_count; i++)
        graphs[i].nodes_ns = NAN;
    step->weights = memory_array(trace->node_count, sizeof *step->weights);
    struct unfinished unfinished = unfinished_find(step);
    int64_t *non_capture_runs = non_capture_runs_create(trace, unfinished.finished_runs);
    step->ending = unfinished.ending;
    if (step->scope)
        step->count = non_capture_runs[step->scope->index];
    else if (step->graph && step->graph->launch_count > 0)
        step->count = step->graph->launch_count;
    eager_scales_set(step, &unfinished, non_capture_runs, graphs);
    unfinished_free(&unfinished);
    free(non_capture_runs);
    replayed_scales_set(step, graphs);
    times_set(step, graphs);
    free(graphs);
    step->description = description_make(step);
    return step;
}

static struct step *step_create(const struct trace *trace)
{
    struct step *step = memory_array(1, sizeof *step);
    *step = (struct step){.trace = trace, .count = 1};
    return step;
}

struct step *step_choose(const struct trace *trace, const char *glob, struct error *err)
{
    struct step *step = step_create(trace);
    if (step_find(step, glob, err))
        return step_finish(step);
    step_free(step);
    return NULL;
}

struct step *step_of_scope(const struct trace *trace, const struct node *scope)
{
    struct step *step = step_create(trace);
    step->kind = STEP_SCOPE;
    step->scopes = memory_array(1, sizeof(struct node *));
    step->scopes[step->scope_count++] = step->scope = scope;
    return step_finish(step);
}

struct step *step_of_graph(const struct trace *trace, const struct graph *graph)
{
    struct step *step = step_create(trace);
    step->kind = STEP_REPLAY;
    step->graph = graph;
    return step_finish(step);
}

struct step *step_of_whole_run(const struct trace *trace)
{
    return step_finish(step_create(trace));
}

void step_free(struct step *step)
{
    if (!step)
        return;
    free(step->description);
    free(step->scopes);
    free(step->others);
    free(step->weights);
    free(step);
}

bool step_has(const struct step *step, const struct node *node)
{
    return step_scale(step, node) > 0;
}

double step_scale(const struct step *step, const struct node *node)
{
    return step->weights[node->index].scale;
}

double step_runs(const struct step *step, const struct node *node)
{
    if (!step_has(step, node))
        return 0;
    /* Snapped to a whole number, from which the scale's rounding would keep it. */
    double runs = known_real(node->stats.count) * step_scale(step, node);
    return fabs(runs - round(runs)) < 1e-12 * runs ? round(runs) : runs;
}

double step_self_ns(const struct step *step, const struct node *node)
{
    return step->weights[node->index].self_ns;
}

double step_total_ns(const struct step *step, const struct node *node)
{
    return step->weights[node->index].total_ns;
}

int64_t step_closed_runs(const struct step *step, const struct node *scope)
{
    return known_or(scope->stats.count, 0) - step->weights[scope->index].open_runs;
}

int64_t step_capture_runs(const struct step *step, const struct node *scope)
{
    return step->weights[scope->index].capture_runs;
}

double step_time_share(const struct step *step)
{
    struct step *run = step_of_whole_run(step->trace);
    int64_t run_ns = run->gpu_ns;
    step_free(run);
    if (run_ns <= 0 || step->has_untimed_work || !is_known(step->gpu_ns))
        return NAN;
    return fmin((double)step->gpu_ns * (double)step->count / (double)run_ns, 1);
}
