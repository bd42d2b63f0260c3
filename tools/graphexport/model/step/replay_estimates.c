#include "model/step/replay_estimates.h"

#include "model/step/busy.h"
#include "model/step/data_loss.h"
#include "model/step/scope_runs.h"

#include <stdlib.h>

enum {
    MAX_REPLAYS = 16,       /* of one graph: the latest that were measured */
    MAX_EXECUTIONS = 50000, /* in those, unless one alone has more */
};

struct graph_replays {
    int64_t launch_ids[MAX_REPLAYS];
    size_t count;
    bool is_read;
    struct replay_estimate *estimate;
};

static bool measured_replays_list(struct replay_estimates *estimates, struct error *err)
{
    const struct trace *trace = estimates->steps->trace;
    estimates->by_graph =
        arena_array(&estimates->arena, trace->graph_count, sizeof *estimates->by_graph);
    struct query query =
        query_begin(trace, "SELECT id, graph_id FROM launch_rows "
                           "WHERE detail = 0 AND duration_ns IS NOT NULL ORDER BY id DESC");
    while (query_next(&query)) {
        const struct graph *graph = trace_graph(trace, query_integer(&query, 1));
        struct graph_replays *replays = graph ? &estimates->by_graph[graph->index] : NULL;
        if (replays && replays->count < MAX_REPLAYS &&
            replays->count * graph->node_count < MAX_EXECUTIONS)
            replays->launch_ids[replays->count++] = query_integer(&query, 0);
    }
    return query_end(&query, err);
}

/* A span of that replay alone. It has the times of the step that holds the replay only if the
 * trace has false ends, which busy_list() tells by them. */
static struct step_span replay_span(const struct steps *steps, int64_t launch_id)
{
    static const struct step_kind kind = {.source = SOURCE_REPLAY};
    static const struct id_range none = {INT64_MAX, 0};
    struct step_span span = {
        .kind = &kind,
        .start_ns = UNKNOWN,
        .wall_ns = UNKNOWN,
        .executions = none,
        .launches = {launch_id, launch_id},
        .host_calls = none,
        .scope_runs = none,
        .scope_run_id = UNKNOWN,
    };
    if (!trace_diagnostic(steps->trace, "impossible_times"))
        return span;
    for (const struct step_span *step = steps->spans; step < steps->spans + steps->span_count;
         step++)
        if (step->launches.first <= launch_id && launch_id <= step->launches.last) {
            span.start_ns = step->start_ns;
            span.wall_ns = step->wall_ns;
        }
    return span;
}

static void replay_add(struct replay_estimate *sums, const struct graph *graph,
                       const struct busy *busy)
{
    int64_t start_ns = UNKNOWN, end_ns = UNKNOWN;
    sums->device_index = busy->intervals->device_index;
    for (size_t i = 0; i < busy->interval_count; i++) {
        const struct busy_interval *interval = &busy->intervals[i];
        if (!interval->execution || interval->execution->node->graph != graph)
            continue;
        size_t index = interval->execution->node->graph_index;
        real_add_to(&sums->charged_ns[index], interval->charged_ns);
        real_add_to(&sums->exposed_ns[index], interval->exposed_ns);
        real_add_to(&sums->duration_ns[index], (double)interval->duration_ns);
        sums->busy_ns += interval->device_index == sums->device_index ? interval->charged_ns : 0;
        start_ns = earlier_ns(start_ns, interval->start_ns);
        end_ns = later_ns(end_ns, interval->end_ns);
    }
    sums->elapsed_ns += is_known(start_ns) ? (double)(end_ns - start_ns) : 0;
}

/* Adds up the graph's measured replays that lack no execution, and counts them. */
static bool rows_add(struct replay_estimate *sums, const struct steps *steps,
                     const struct graph *graph, const struct graph_replays *replays, double *count,
                     struct error *err)
{
    struct busy busy = {0};
    bool succeeded = true;
    for (size_t i = 0; i < replays->count && succeeded; i++) {
        struct step_span span = replay_span(steps, replays->launch_ids[i]);
        struct step_run run;
        succeeded = step_run_read(&run, steps, &span, err);
        if (succeeded && run.launch_count == 1 &&
            !launch_lacks_executions(steps->trace, run.launches)) {
            busy_list(&busy, steps->trace, &run);
            busy_expose(&busy, steps->trace, &run);
            span.wall_ns = UNKNOWN;
            busy_charge(&busy, &span);
            if (busy.interval_count > 0) {
                replay_add(sums, graph, &busy);
                ++*count;
            }
        }
        step_run_free(&run);
    }
    busy_free(&busy);
    return succeeded;
}

/* For a graph whose measured replays the size limit has dropped. Overlaps are then unknown. */
static void aggregates_add(struct replay_estimate *sums, const struct trace *trace,
                           const struct graph *graph, double *count)
{
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct node *node = graph->nodes[i];
        if (!node_is_gpu_work(node) || !(node->stats.timed_count > 0))
            continue;
        sums->charged_ns[i] = sums->duration_ns[i] = known_real(node_estimated_ns(node));
        sums->elapsed_ns = sums->busy_ns = real_add(sums->busy_ns, sums->charged_ns[i]);
        sums->device_index = device_index_of(trace, node->device);
        *count = known_real(graph->launch_count);
    }
}

static bool estimate_make(struct replay_estimates *estimates, const struct graph *graph,
                          struct graph_replays *replays, struct error *err)
{
    struct replay_estimate *mean = arena_array(&estimates->arena, 1, sizeof *mean);
    mean->charged_ns = arena_array(&estimates->arena, graph->node_count, sizeof(double));
    mean->duration_ns = arena_array(&estimates->arena, graph->node_count, sizeof(double));
    mean->exposed_ns = arena_array(&estimates->arena, graph->node_count, sizeof(double));
    for (size_t i = 0; i < graph->node_count; i++)
        mean->charged_ns[i] = mean->exposed_ns[i] = mean->duration_ns[i] = NAN;

    double count = 0;
    estimates->execution_count += replays->count * graph->node_count;
    if (!rows_add(mean, estimates->steps, graph, replays, &count, err))
        return false;
    if (count == 0)
        aggregates_add(mean, estimates->steps->trace, graph, &count);
    if (!(count > 0))
        return true;
    for (size_t i = 0; i < graph->node_count; i++) {
        mean->charged_ns[i] /= count;
        mean->duration_ns[i] /= count;
        mean->exposed_ns[i] /= count;
    }
    mean->busy_ns /= count;
    mean->elapsed_ns /= count;
    replays->estimate = mean;
    return true;
}

bool replay_estimate_find(struct replay_estimates *estimates, const struct graph *graph,
                          const struct replay_estimate **estimate, struct error *err)
{
    *estimate = NULL;
    if (!estimates->by_graph && !measured_replays_list(estimates, err))
        return false;
    struct graph_replays *replays = &estimates->by_graph[graph->index];
    if (!replays->is_read && !estimate_make(estimates, graph, replays, err))
        return false;
    replays->is_read = true;
    *estimate = replays->estimate;
    return true;
}

void replay_estimates_free(struct replay_estimates *estimates)
{
    arena_free(&estimates->arena);
}
