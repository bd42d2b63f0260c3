#include "analysis/run_totals.h"

#include "model/step/busy.h"
#include "model/step/data_loss.h"
#include "model/step/time_shares.h"
#include "trace/timing.h"

#include <stdlib.h>

enum {
    MAX_EXECUTIONS = 1000 * 1000
};

/* The part of the device's span that lies between the work of two windows. */
static int64_t unrecorded_ns(const struct trace *trace, const struct device *device)
{
    int64_t sum_ns = 0, seen_until_ns = UNKNOWN;
    for (const struct window *window = trace->windows;
         window && window < trace->windows + trace->window_count; window++) {
        if (!is_known(window->first_work_ns))
            continue;
        int64_t from_ns = later_ns(seen_until_ns, device->first_start_ns);
        int64_t until_ns = earlier_ns(window->first_work_ns, device->last_end_ns);
        if (is_known(seen_until_ns) && until_ns > from_ns)
            sum_ns = known_add(sum_ns, until_ns - from_ns);
        seen_until_ns = later_ns(seen_until_ns, window->last_work_ns);
    }
    return sum_ns;
}

static void device_times_add(struct run_totals *totals, const struct trace *trace)
{
    for (size_t i = 0; i < trace->device_count; i++) {
        const struct device *device = &trace->devices[i];
        if (device->busy_ns < 0 || !is_known(device->first_start_ns) ||
            device->last_end_ns < device->first_start_ns)
            continue;
        int64_t span_ns = known_add(device->last_end_ns, -device->first_start_ns);
        span_ns = known_add(span_ns, -unrecorded_ns(trace, device));
        totals->span_ns = known_add(totals->span_ns, span_ns);
        totals->busy_ns = known_add(totals->busy_ns, device->busy_ns);
        totals->idle_ns =
            known_add(totals->idle_ns, span_ns > device->busy_ns ? span_ns - device->busy_ns : 0);
    }
    for (size_t i = 0; i < trace->graph_count; i++)
        if (known_or(trace->graphs[i].timed_launch_count, 0) < trace->graphs[i].launch_count)
            totals->idle_ns = UNKNOWN;
    for (size_t i = 0; i < trace->node_count; i++)
        if (node_has_untimed_runs(&trace->nodes[i]))
            totals->idle_ns = UNKNOWN;
    if (trace_lost_times(trace))
        totals->idle_ns = UNKNOWN;
}

static void node_sums_add(struct run_totals *totals, const struct trace *trace)
{
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        enum timing timing = node_timing(node);
        int64_t *sum_ns = timing == TIMING_EAGER      ? &totals->eager_ns
                          : timing == TIMING_REPLAYED ? &totals->replayed_ns
                                                      : &totals->unknown_timing_ns;
        if (!node_is_scope(node) && !node_is_owner(node))
            *sum_ns = known_add(*sum_ns, node->stats.self_ns);
        if (node->kind == NODE_KERNEL)
            totals->kernels = known_add(totals->kernels, node->stats.count);
    }
    totals->summed_ns =
        known_add(known_add(totals->eager_ns, totals->replayed_ns), totals->unknown_timing_ns);
}

static bool communication_measure(struct run_totals *totals, const struct trace *trace,
                                  struct error *err)
{
    bool communicates = trace_communicates(trace);
    int64_t executions = 0;
    for (size_t n = 0; n < trace->node_count; n++) {
        const struct node *node = &trace->nodes[n];
        executions = known_add(executions, node_is_gpu_work(node) ? node->stats.timed_count : 0);
    }
    totals->exposed_communication_ns = communicates ? UNKNOWN : 0;
    if (!communicates || executions > MAX_EXECUTIONS || !is_known(totals->idle_ns) ||
        trace_diagnostic(trace, "runs_dropped") ||
        !text_compare(trace_meta(trace, "mode"), "graph"))
        return true;

    struct time_claim *claims = NULL;
    size_t count = 0, capacity = 0;
    struct query query = query_begin(trace, "SELECT node_id, start_ns, duration_ns, device "
                                            "FROM executions");
    while (count < MAX_EXECUTIONS && query_next(&query)) {
        const struct node *node = query_node(&query, 0);
        int64_t start_ns = query_time_ns(&query, 1, -STEP_MAX_NS);
        int64_t end_ns = end_ns_of(start_ns, query_time_ns(&query, 2, 0));
        if (node && is_known(end_ns))
            APPEND(claims, count, capacity) = exposure_claim(
                node, device_index_of(trace, query_integer(&query, 3)), start_ns, end_ns);
    }
    if (claims)
        totals->exposed_communication_ns = known_round(time_share_out(claims, count));
    free(claims);
    return query_end(&query, err);
}

bool run_totals_find(struct run_totals *totals, const struct trace *trace, struct error *err)
{
    *totals = (struct run_totals){UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    device_times_add(totals, trace);
    node_sums_add(totals, trace);
    return communication_measure(totals, trace, err);
}
