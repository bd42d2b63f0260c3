#include "model/step/aggregates.h"

#include "model/step/busy.h"
#include "model/step/data_loss.h"

enum {
    /* A whole run of more executions is summed up from the aggregates. */
    MAX_RUN_EXECUTIONS = 400 * 1000
};

double trace_work_runs(const struct trace *trace)
{
    double runs = 0;
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (node->kind == NODE_OTHER || node_is_gpu_work(node))
            real_add_to(&runs, known_real(node->stats.count));
    }
    return runs;
}

bool aggregates_are_needed(const struct trace *trace, const struct step_span *span)
{
    return span->kind->source == SOURCE_NONE &&
           (span->execution_count == 0 || trace_diagnostic(trace, "runs_dropped") ||
            trace_work_runs(trace) > MAX_RUN_EXECUTIONS);
}

static void aggregate_add(struct step_profile *profile, struct call_sums *calls, double *device_ns,
                          const struct node *launch, const struct node *node, double part)
{
    const struct node_stats *stats = &node->stats;
    struct call_sum *sum = call_sum_of(calls, launch, node);
    if (!sum)
        return;
    if (!launch) {
        sum->runs = known_real(stats->count);
        sum->has_host_time = is_known(stats->host_ns);
        sum->host_ns = known_real(stats->host_ns);
        sum->has_bytes = node->transfer && is_known(stats->bytes);
        sum->bytes = known_real(stats->bytes);
    }
    bool is_sum = node_is_scope(node) || node_is_owner(node);
    bool is_launch = node->kind == NODE_GRAPH_LAUNCH || node_is_overflow(node);
    double ns = part * known_real(is_launch ? stats->self_ns : node_estimated_ns(node));
    profile->has_untimed_work |=
        !launch && (node_has_untimed_runs(node) || (node_is_gpu_work(node) && isnan(ns)));
    if (is_sum || isnan(ns) || (is_launch && ns == 0))
        return;
    call_sum_add_time(sum, profile, 1, ns, ns);
    device_ns[device_index_of(calls->trace, node->device)] += ns;
    profile->is_estimated |= node_is_sampled(node);
}

double aggregates_add(struct step_profile *profile, struct call_sums *calls, double *device_ns)
{
    const struct trace *trace = calls->trace;
    for (size_t n = 0; n < trace->node_count; n++) {
        const struct node *node = &trace->nodes[n];
        if (node->graph->id != 0 || node->kind == NODE_FUNCTION)
            continue;
        aggregate_add(profile, calls, device_ns, NULL, node, 1);
        struct replay_sums *replay = replay_sums_of(calls, node, node->target);
        if (!replay || node->target->launch_count <= 0)
            continue;
        replay->replays = replay->unmeasured_replays = (double)known_or(node->stats.count, 0);
        for (size_t i = 0; i < node->target->node_count; i++)
            if (node_is_gpu_work(node->target->nodes[i]))
                aggregate_add(profile, calls, device_ns, node, node->target->nodes[i],
                              replay->replays / (double)node->target->launch_count);
    }
    profile->is_idle_estimated = true;

    double busy_ns = 0, summed_ns = 0;
    for (size_t i = 0; i < trace->device_count; i++) {
        busy_ns += (double)known_or(trace->devices[i].busy_ns, 0);
        summed_ns += device_ns[i];
    }
    bool has_overlap = !profile->is_estimated && busy_ns > 0 && busy_ns < summed_ns;
    return has_overlap ? busy_ns / summed_ns : 1;
}
