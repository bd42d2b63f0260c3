#include "model/step/call_sums.h"

#include <stdlib.h>

struct tree_builder {
    struct step_profile *profile;
    double scale, time_scale;
    struct call **call_of; /* by node index; of a CUDA graph's node, under the latest launch */
};

static const struct graph *eager_graph(const struct trace *trace)
{
    static const struct graph none;
    const struct graph *graph = trace_graph(trace, 0);
    return graph ? graph : &none;
}

struct call_sums call_sums_make(const struct trace *trace)
{
    struct call_sums sums = {trace};
    size_t count = eager_graph(trace)->node_count;
    sums.eager = arena_array(&sums.arena, count, sizeof *sums.eager);
    sums.replays = arena_array(&sums.arena, count, sizeof *sums.replays);
    return sums;
}

void call_sums_free(struct call_sums *sums)
{
    arena_free(&sums->arena);
}

struct replay_sums *replay_sums_of(struct call_sums *sums, const struct node *launch,
                                   const struct graph *graph)
{
    if (!launch || launch->graph->id != 0 || !graph || graph->id == 0)
        return NULL;
    struct replay_sums **link = &sums->replays[launch->graph_index];
    while (*link && (*link)->graph != graph)
        link = &(*link)->next;
    if (!*link) {
        *link = arena_array(&sums->arena, 1, sizeof **link);
        (*link)->graph = graph;
        (*link)->nodes = arena_array(&sums->arena, graph->node_count, sizeof(struct call_sum));
        sums->eager[launch->graph_index].is_used = true;
    }
    return *link;
}

struct call_sum *call_sum_of(struct call_sums *sums, const struct node *launch,
                             const struct node *node)
{
    struct call_sum *all = sums->eager;
    if (node->graph->id != 0) {
        struct replay_sums *replay = replay_sums_of(sums, launch, node->graph);
        if (!replay)
            return NULL;
        all = replay->nodes;
    }
    all[node->graph_index].is_used = true;
    return &all[node->graph_index];
}

static double all_self_squares(const struct call_sum *sum)
{
    return sum->self_squares + sum->weight * sum->step_ns * sum->step_ns;
}

void call_sum_add_time(struct call_sum *sum, const void *step, double weight, double charged_ns,
                       double duration_ns)
{
    if (!sum || isnan(charged_ns))
        return;
    if (sum->step != step) {
        sum->self_squares = all_self_squares(sum);
        sum->step = step;
        sum->step_ns = 0;
        sum->weight = weight;
    }
    sum->is_used = sum->has_time = true;
    sum->step_ns += charged_ns;
    sum->self_ns += weight * charged_ns;
    sum->duration_ns += weight * duration_ns;
}

/* Executions count the runs of measured work. All else runs as in the graph's mean replay. */
static void replayed_runs_add(struct replay_sums *replay)
{
    const struct graph *graph = replay->graph;
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct node *node = graph->nodes[i];
        double replays = node_is_gpu_work(node) ? replay->unmeasured_replays : replay->replays;
        if (node->kind == NODE_FUNCTION || replays == 0 || graph->launch_count <= 0)
            continue;
        struct call_sum *sum = &replay->nodes[i];
        double part = replays / (double)graph->launch_count;
        sum->runs = (node_is_gpu_work(node) ? sum->runs : 0) + part * known_real(node->stats.count);
        sum->is_used |= sum->runs != 0;
        if (node->transfer && is_known(node->stats.bytes)) {
            sum->bytes += part * (double)node->stats.bytes;
            sum->has_bytes = true;
        }
    }
}

/* Marks the scopes above what is used, and returns how many nodes are used then. */
static size_t scopes_mark(const struct graph *graph, struct call_sum *sums)
{
    size_t count = 0;
    for (size_t i = graph->node_count; i-- > 0;) {
        count += sums[i].is_used;
        if (sums[i].is_used && graph->nodes[i]->parent)
            sums[graph->nodes[i]->parent->graph_index].is_used = true;
    }
    return count;
}

static double deviation_ns(const struct tree_builder *builder, const struct call_sum *sum)
{
    double count = (double)builder->profile->read_count, mean_ns = builder->scale * sum->self_ns;
    if (!sum->has_time || count < 2)
        return NAN;
    double variance = builder->scale * all_self_squares(sum) - mean_ns * mean_ns;
    return variance > 1e-12 * mean_ns * mean_ns ? sqrt(variance * count / (count - 1)) : 0;
}

static void graph_calls_add(struct tree_builder *builder, const struct graph *graph,
                            const struct call_sum *sums, const struct call *launch)
{
    struct step_profile *profile = builder->profile;
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct node *node = graph->nodes[i];
        const struct call_sum *sum = &sums[i];
        if (!sum->is_used)
            continue;
        double scale = sum->has_time ? builder->scale : NAN;
        double self_ns = real_snap(scale * builder->time_scale * sum->self_ns);
        struct call *call = builder->call_of[node->index] = &profile->calls[profile->call_count++];
        *call = (struct call){
            .node = node,
            .parent = node->parent ? builder->call_of[node->parent->index] : launch,
            .launch = launch,
            .timing =
                sum->has_time || node->kind == NODE_GRAPH_LAUNCH ? node_timing(node) : TIMING_NONE,
            .launch_index = sum->launch_index,
            .runs = real_snap(builder->scale * sum->runs),
            .self_ns = self_ns,
            .total_ns = self_ns,
            .duration_ns = real_snap(scale * sum->duration_ns),
            .host_ns = sum->has_host_time ? real_snap(builder->scale * sum->host_ns) : NAN,
            .bytes = sum->has_bytes ? real_snap(builder->scale * sum->bytes) : NAN,
            .self_deviation_ns = deviation_ns(builder, sum),
        };
        operator_sum_apply(&sum->operators, builder->scale, call);
    }
}

static void call_count_add(struct step_profile *profile, const struct call *call)
{
    double *const counters[NODE_KIND_COUNT] = {
        [NODE_KERNEL] = &profile->kernels,
        [NODE_MEMCPY] = &profile->copies,
        [NODE_GRAPH_LAUNCH] = &profile->replays,
        [NODE_SYNC] = &profile->syncs,
    };
    double *counter = counters[call->node->kind];
    if (counter)
        *counter = real_snap(real_add(*counter, call->runs));
}

/* An eager scope that was added to the trace has no runs of its own, and ran as its content did. */
static void added_runs_derive(struct call *call)
{
    const struct node *node = call->node;
    const struct call *child = call->first_child;
    if (child && call->runs == 0 && !call->launch && node_is_scope(node) &&
        !is_known(node->stats.host_ns) && child->node->stats.count > 0)
        call->runs = real_snap(child->runs * known_real(node->stats.count) /
                               (double)child->node->stats.count);
}

static void calls_link(struct step_profile *profile)
{
    const struct call *next_root = NULL;
    profile->charged_ns = profile->duration_ns = NAN;
    for (size_t i = profile->call_count; i-- > 0;) {
        struct call *call = &profile->calls[i];
        added_runs_derive(call);
        call_count_add(profile, call);
        if (!call->parent) {
            call->next_sibling = next_root;
            next_root = call;
            real_add_to(&profile->charged_ns, call->total_ns);
            real_add_to(&profile->duration_ns, call->duration_ns);
            profile->timing |= call->timing;
            continue;
        }
        struct call *parent = &profile->calls[call->parent - profile->calls];
        call->next_sibling = parent->first_child;
        parent->first_child = call;
        real_add_to(&parent->total_ns, call->total_ns);
        real_add_to(&parent->duration_ns, call->duration_ns);
        parent->timing |= call->timing;
    }
}

void calls_build(struct step_profile *profile, struct call_sums *sums, double scale,
                 double time_scale)
{
    const struct graph *eager = eager_graph(sums->trace);
    size_t count = scopes_mark(eager, sums->eager);
    for (size_t i = 0; i < eager->node_count; i++)
        for (struct replay_sums *replay = sums->replays[i]; replay; replay = replay->next) {
            replayed_runs_add(replay);
            count += scopes_mark(replay->graph, replay->nodes);
        }

    profile->calls = arena_array(&profile->arena, count, sizeof *profile->calls);
    struct tree_builder builder = {profile, scale, time_scale,
                                   memory_array(sums->trace->node_count, sizeof(struct call *))};
    graph_calls_add(&builder, eager, sums->eager, NULL);
    for (size_t i = 0; i < eager->node_count; i++)
        for (const struct replay_sums *replay = sums->replays[i]; replay; replay = replay->next)
            graph_calls_add(&builder, replay->graph, replay->nodes,
                            builder.call_of[eager->nodes[i]->index]);
    free(builder.call_of);
    calls_link(profile);
    operator_figures_share(profile);
}
