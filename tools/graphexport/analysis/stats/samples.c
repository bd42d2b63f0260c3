#include "analysis/stats/samples.h"

#include "base/progress.h"
#include "model/step/data_loss.h"
#include "model/step/run_sums.h"
#include "trace/query.h"

#include <math.h>
#include <stdlib.h>

extern const char analysis_stats_sql_replays_sql[];

struct collector {
    const struct sampling *sampling;
    struct samples *samples;
    struct series_set *set;
    struct run_sums sums;
    bool by_scopes;
    int64_t last_execution_id;       /* which progress is measured by */
    int64_t *node_runs, *graph_runs; /* how many have been seen, by index */

    /* The sums of the replay that is being read. */
    int64_t *scope_ns; /* by node index; UNKNOWN unless it is among `touched` */
    size_t *touched, touched_count;
};

/* A negative duration, which only a damaged trace has, is as good as none. */
static int64_t row_duration_ns(const struct query *query, int column)
{
    int64_t ns = query_integer(query, column);
    return ns >= 0 ? ns : UNKNOWN;
}

/* Counts an eager node's run and, unless it is warm-up, takes it as a sample. */
static void eager_run_take(struct collector *collector, const struct node *node, enum timing timing,
                           int64_t ns)
{
    if (!series_set_wants(collector->set, node))
        return;
    if (collector->node_runs[node->index]++ < collector->sampling->skip)
        collector->samples->skipped_count++;
    else if (!is_known(ns))
        collector->samples->unmeasured_count++;
    else
        series_set_add(collector->set, node, timing, ns);
}

/* The last replays may have no executions, but ids were set aside for them. */
static bool last_id_read(struct collector *collector, struct error *err)
{
    return query_one_integer(
        collector->sampling->trace,
        "SELECT max(coalesce((SELECT max(id) FROM execution_rows), 0), coalesce((SELECT "
        "first_execution_id FROM launch_rows ORDER BY id DESC LIMIT 1), 0))",
        &collector->last_execution_id, err);
}

static bool eager_work_read(struct collector *collector, struct error *err)
{
    const struct trace *trace = collector->sampling->trace;
    struct progress progress = progress_begin("reading eager work", collector->last_execution_id);
    struct query query = query_begin(trace, "SELECT node_id, duration_ns, scope_run_id, id FROM "
                                            "executions WHERE launch_id IS NULL ORDER BY id");
    while (query_next(&query)) {
        progress_update(&progress, query_integer(&query, 3));
        const struct node *node = query_node(&query, 0);
        int64_t ns = row_duration_ns(&query, 1);
        if (node && collector->by_scopes)
            run_sums_add(&collector->sums, query_integer(&query, 2), unlaunched_timing(node), ns);
        else if (node)
            eager_run_take(collector, node, unlaunched_timing(node), ns);
    }
    progress_end(&progress);
    return query_end(&query, err);
}

static void captured_scope_add(struct collector *collector, const struct node *scope, int64_t ns)
{
    for (; scope; scope = scope->parent) {
        if (!is_known(collector->scope_ns[scope->index]))
            collector->touched[collector->touched_count++] = scope->index;
        collector->scope_ns[scope->index] = known_add(collector->scope_ns[scope->index], ns);
    }
}

/* A scope that was captured several times has one node for all those runs, so each gets the
 * mean. */
static void captured_scopes_take(struct collector *collector, bool is_whole)
{
    for (size_t i = 0; i < collector->touched_count; i++) {
        const struct node *scope = &collector->sampling->trace->nodes[collector->touched[i]];
        int64_t runs = captured_runs(scope);
        int64_t ns = known_round((double)collector->scope_ns[scope->index] / (double)runs);
        if (is_whole && is_known(ns) && series_set_wants(collector->set, scope)) {
            series_set_add(collector->set, scope, TIMING_REPLAYED, ns);
            collector->samples->averages_captures |= runs > 1;
        }
        collector->scope_ns[scope->index] = UNKNOWN;
    }
    collector->touched_count = 0;
}

/* Returns the replay's summed time; UNKNOWN if any of its work lacks a time. */
static int64_t replayed_work_read(struct collector *collector, struct query *query,
                                  struct launch launch, bool counts)
{
    query_bind(query, 1, launch.first_execution_id);
    query_bind(query, 2, launch.last_execution_id);
    query_bind(query, 3, launch.id);
    int64_t sum_ns = UNKNOWN;
    bool is_whole = true;
    for (; query_next(query); launch.execution_count++) {
        const struct node *node = query_node(query, 0);
        int64_t ns = row_duration_ns(query, 1);
        sum_ns = known_add(sum_ns, ns);
        is_whole &= is_known(ns);
        if (!node || !counts || !is_known(ns))
            continue;
        if (collector->by_scopes)
            captured_scope_add(collector, node_is_overflow(node) ? NULL : node->parent, ns);
        else
            series_set_add(collector->set, node, TIMING_REPLAYED, ns);
    }
    is_whole &= !launch_lacks_executions(query->trace, &launch);
    captured_scopes_take(collector, is_whole);
    return is_whole ? sum_ns : UNKNOWN;
}

enum replay_column {
    REPLAY_NODE,
    REPLAY_RUN,
    REPLAY_DURATION,
    REPLAY_HAS_NODES,
    REPLAY_FIRST_EXECUTION,
    REPLAY_LAST_EXECUTION,
    REPLAY_ID,
    REPLAY_GRAPH,
};

/* Counts the replay, and says whether it is past the warm-up and asked for. */
static bool replay_counts(struct collector *collector, const struct node *node,
                          const struct graph *graph)
{
    const struct sampling *sampling = collector->sampling;
    bool goes_by_site = !graph || sampling->grouping == GROUP_GRAPH;
    if (!step_has(sampling->step, node) ||
        !((graph && selection_has_graph(sampling->selection, graph)) ||
          (goes_by_site && selection_has(sampling->selection, node))))
        return false;
    /* Replays of unknown graphs are counted at index 0, which is free as graph 0 has no replays. */
    bool is_warm_up = collector->graph_runs[graph ? graph->index : 0]++ < sampling->skip;
    collector->samples->skipped_count += is_warm_up;
    return !is_warm_up;
}

static void replay_take(struct collector *collector, const struct query *replay,
                        const struct node *node, struct query *work)
{
    const struct graph *graph = trace_graph(replay->trace, query_integer(replay, REPLAY_GRAPH));
    bool counts = !collector->sampling->host_time && replay_counts(collector, node, graph);
    int64_t ns = row_duration_ns(replay, REPLAY_DURATION);
    bool by_graph = collector->sampling->grouping == GROUP_GRAPH;
    bool has_nodes = query_integer(replay, REPLAY_HAS_NODES) == 1;
    /* A replay's own time is too short if its first or last work lacks one. */
    bool may_be_partial = trace_has_losses(replay->trace);
    if (has_nodes && (!by_graph || may_be_partial) && !collector->sampling->host_time) {
        struct launch launch = {
            .id = query_integer(replay, REPLAY_ID),
            .graph = graph,
            .first_execution_id = query_integer(replay, REPLAY_FIRST_EXECUTION),
            .last_execution_id = query_integer(replay, REPLAY_LAST_EXECUTION),
        };
        int64_t sum_ns = replayed_work_read(collector, work, launch, counts && !by_graph);
        ns = by_graph && is_known(sum_ns) ? ns : sum_ns;
    }
    run_sums_add(&collector->sums, query_integer(replay, REPLAY_RUN), TIMING_REPLAYED, ns);
    bool needs_nodes = !by_graph && !collector->by_scopes;
    if (counts && (!is_known(ns) || (needs_nodes && !has_nodes)))
        collector->samples->unmeasured_count++;
    else if (counts && by_graph)
        series_set_add_replay(collector->set, graph, ns);
}

static bool replays_read(struct collector *collector, struct error *err)
{
    const struct trace *trace = collector->sampling->trace;
    struct query replay = query_begin(trace, analysis_stats_sql_replays_sql);
    struct query work = query_begin(trace, "SELECT node_id, duration_ns FROM executions "
                                           "WHERE id BETWEEN ? AND ? AND launch_id = ?");
    struct progress progress = progress_begin("reading replays", collector->last_execution_id);
    while (query_next(&replay)) {
        progress_update(&progress, query_integer(&replay, REPLAY_FIRST_EXECUTION));
        const struct node *node = query_node(&replay, REPLAY_NODE);
        if (node)
            replay_take(collector, &replay, node, &work);
    }
    progress_end(&progress);
    bool work_was_read = query_end(&work, err);
    return query_end(&replay, err) && work_was_read;
}

/* A run with no GPU work, such as one that only captured, has no GPU time rather than 0. */
static void scope_runs_take(struct collector *collector)
{
    run_sums_roll_up(&collector->sums);
    for (size_t i = 0; i < collector->sums.count; i++) {
        const struct run_sum *run = &collector->sums.runs[i];
        if (collector->sampling->host_time)
            eager_run_take(collector, run->scope, run->timing,
                           run->host_ns >= 0 ? run->host_ns : UNKNOWN);
        else if (run->timing != TIMING_NONE)
            eager_run_take(collector, run->scope, run->timing,
                           run->is_partial ? UNKNOWN : run->gpu_ns);
    }
}

bool samples_collect(struct samples *samples, const struct sampling *sampling, struct error *err)
{
    const struct trace *trace = sampling->trace;
    *samples = (struct samples){0};
    struct collector collector = {
        .sampling = sampling,
        .samples = samples,
        .set = series_set_create(sampling),
        .by_scopes = sampling->grouping == GROUP_SCOPE || sampling->grouping == GROUP_BRICK,
        .node_runs = memory_array(trace->node_count, sizeof *collector.node_runs),
        .graph_runs = memory_array(trace->graph_count + 1, sizeof *collector.graph_runs),
        .scope_ns = memory_array(trace->node_count, sizeof *collector.scope_ns),
        .touched = memory_array(trace->node_count, sizeof *collector.touched),
    };
    for (size_t i = 0; i < trace->node_count; i++)
        collector.scope_ns[i] = UNKNOWN;

    bool succeeded = last_id_read(&collector, err) &&
                     (!collector.by_scopes || run_sums_load(&collector.sums, trace, err)) &&
                     (sampling->grouping == GROUP_GRAPH || eager_work_read(&collector, err)) &&
                     replays_read(&collector, err);
    scope_runs_take(&collector);
    series_set_finish(collector.set, samples);
    free(collector.sums.runs);
    free(collector.node_runs);
    free(collector.graph_runs);
    free(collector.scope_ns);
    free(collector.touched);
    return succeeded;
}

void samples_free(struct samples *samples)
{
    for (size_t i = 0; i < samples->series_count; i++)
        free(samples->series[i].samples_ns);
    free(samples->series);
    *samples = (struct samples){0};
}

double series_quantile_ns(const struct series *series, double part)
{
    double position = part * (double)(series->count - 1);
    size_t below = (size_t)position;
    if (below + 1 >= series->count)
        return (double)series->samples_ns[series->count - 1];
    int64_t rise_ns = series->samples_ns[below + 1] - series->samples_ns[below];
    return (double)series->samples_ns[below] + (position - floor(position)) * (double)rise_ns;
}

double series_mean_ns(const struct series *series)
{
    return series->total_ns / (double)series->count;
}
