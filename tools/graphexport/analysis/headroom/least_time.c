#include "analysis/headroom/least_time.h"

#include <stdlib.h>

struct scope_time {
    double gpu_ns, runs;
};

static double declared_per_run(int64_t sum, const struct node *scope)
{
    return sum > 0 && scope->stats.count > 0 ? (double)sum / (double)scope->stats.count : NAN;
}

/* By node index, of the innermost scope at or above the node that declares something. A scope that
 * beats its roof shows that the peak or the declaration is wrong, and tells nothing. */
static struct least_time *declarations_create(const struct step_profile *profile,
                                              const struct peaks *peaks)
{
    const struct trace *trace = profile->steps->trace;
    struct scope_time *times = memory_array(trace->node_count, sizeof *times);
    for (size_t i = 0; i < profile->call_count; i++) {
        const struct call *call = &profile->calls[i];
        real_add_to(&times[call->node->index].gpu_ns, call->total_ns);
        real_add_to(&times[call->node->index].runs, call->runs);
    }
    struct least_time *declarations = memory_array(trace->node_count, sizeof *declarations);
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        double flops = declared_per_run(node->stats.flops, node);
        double bytes = declared_per_run(node->stats.bytes, node);
        if (node_is_scope(node) && !isnan(real_add(flops, bytes))) {
            double share =
                roofline_place(peaks, flops, bytes, times[i].gpu_ns / times[i].runs).roof_share;
            declarations[i] = (struct least_time){NAN, share <= 1 ? share : NAN, node};
        } else {
            declarations[i] =
                node->parent ? declarations[node->parent->index] : (struct least_time){NAN, NAN};
        }
    }
    free(times);
    return declarations;
}

/* A scope's least time is shared among its work as its busy time is. */
struct least_time *least_times_create(const struct forecast *forecast, const struct peaks *peaks)
{
    struct least_time *declarations = declarations_create(forecast->profile, peaks);
    struct least_time *times = memory_array(forecast->work_count, sizeof *times);
    for (size_t i = 0; i < forecast->work_count; i++) {
        const struct timed_work *work = &forecast->work[i];
        times[i] = declarations[work->node->index];
        if (!times[i].scope && work->launch)
            times[i] = declarations[work->launch->index];
        times[i].ns = times[i].roof_share * forecast->measured_ns[work->run_delay];
    }
    free(declarations);
    return times;
}
