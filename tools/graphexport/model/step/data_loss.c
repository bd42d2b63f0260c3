#include "model/step/data_loss.h"

#include "trace/query.h"

#include <string.h>

extern const char model_step_sql_oldest_work_sql[];

bool diagnostic_is_data_loss(const struct diagnostic *diagnostic)
{
    static const char *const harmless[] = {"sampling_unavailable", "samples_lost",
                                           "stacks_partial"};
    for (size_t i = 0; i < ARRAY_COUNT(harmless); i++)
        if (strcmp(diagnostic->code, harmless[i]) == 0)
            return false;
    return strcmp(diagnostic->severity, "loss") == 0;
}

bool trace_has_losses(const struct trace *trace)
{
    /* Losses come first, and this is asked for every replay. */
    const struct diagnostic *all = trace->diagnostics;
    for (size_t i = 0; i < trace->diagnostic_count && strcmp(all[i].severity, "loss") == 0; i++)
        if (diagnostic_is_data_loss(&all[i]))
            return true;
    return !trace->complete;
}

bool trace_has_open_ranges(const struct trace *trace)
{
    return !trace->complete || trace_diagnostic(trace, "unclosed_range");
}

bool trace_lost_times(const struct trace *trace)
{
    return trace_diagnostic(trace, "work_untimed") || trace_diagnostic(trace, "records_lost");
}

bool node_has_untimed_runs(const struct node *node)
{
    bool is_work = node_is_gpu_work(node) || (node->kind == NODE_OTHER && !node_is_overflow(node));
    return is_work && node->graph->id == 0 &&
           known_or(node->stats.timed_count, 0) < node->stats.count;
}

bool graph_lost_times(const struct trace *trace, const struct graph *graph)
{
    if (!trace_lost_times(trace))
        return false;
    for (size_t i = 0; i < graph->node_count; i++)
        if (node_is_sampled(graph->nodes[i]) &&
            graph->nodes[i]->stats.timed_count < graph->timed_launch_count)
            return true;
    return false;
}

/* A replay reserves an execution id for each node that can run. Some of those nodes may be disabled
 * or conditional, so executions are missing only if there are fewer than both the ids and the
 * unconditional nodes. */
bool launch_lacks_executions(const struct trace *trace, const struct launch *launch)
{
    if (!launch->graph || launch->first_execution_id < 0 ||
        launch->last_execution_id < launch->first_execution_id || !trace_has_losses(trace))
        return false;
    uint64_t id_count = (uint64_t)(launch->last_execution_id - launch->first_execution_id) + 1;
    return launch->execution_count < id_count &&
           launch->execution_count < launch->graph->unconditional_count;
}

bool dropped_until_find(const struct trace *trace, int64_t *until_ns, struct error *err)
{
    *until_ns = UNKNOWN;
    if (!trace_diagnostic(trace, "runs_dropped"))
        return true;
    struct query query = query_begin(trace, model_step_sql_oldest_work_sql);
    if (query_next(&query))
        *until_ns = query_integer(&query, 0);
    return query_end(&query, err);
}

bool step_span_reaches_fault(const struct trace *trace, const struct step_span *span)
{
    int64_t execution_id = trace_meta_integer(trace, "fault_execution_id");
    int64_t launch_id = trace_meta_integer(trace, "fault_launch_id");
    return (execution_id > 0 && span->executions.last >= execution_id) ||
           (launch_id > 0 && span->launches.last >= launch_id);
}
