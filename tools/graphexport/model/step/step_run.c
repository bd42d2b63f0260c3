#include "model/step/step_run.h"

#include "model/step/step_window.h"
#include "trace/query.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

extern const char model_step_sql_eager_executions_sql[], model_step_sql_replay_executions_sql[],
    model_step_sql_launches_sql[], model_step_sql_host_calls_sql[], model_step_sql_waits_sql[],
    model_step_sql_host_spans_sql[];

/* Unknown outside a range in which a step's sums and differences cannot overflow. */
static int64_t row_time_ns(const struct query *query, int column, int64_t min_ns)
{
    int64_t ns = query_integer(query, column);
    return ns >= min_ns && ns <= WINDOW_MAX_NS ? ns : UNKNOWN;
}

/* `window` is NULL to keep every row. */
static void executions_read(struct query *query, const struct window *window,
                            struct execution **executions, size_t *count)
{
    size_t capacity = 0;
    while (query_next(query)) {
        if (window && !window_has_run(window, query_integer(query, 2)))
            continue;
        const struct node *node = query_node(query, 1);
        if (!node)
            return;
        APPEND(*executions, *count, capacity) = (struct execution){
            .id = query_integer(query, 0),
            .node = node,
            .scope_run_id = query_integer(query, 2),
            .start_ns = row_time_ns(query, 3, -WINDOW_MAX_NS),
            .duration_ns = row_time_ns(query, 4, 0),
            .device = query_integer(query, 5),
            .context = query_integer(query, 6),
            .stream = query_integer(query, 7),
            .bytes = query_integer(query, 8),
            .launched_ns = row_time_ns(query, 9, -WINDOW_MAX_NS),
        };
    }
}

static enum launch_detail detail_parse(const char *text)
{
    return strcmp(text, "nodes") == 0   ? LAUNCH_NODES
           : strcmp(text, "whole") == 0 ? LAUNCH_WHOLE
                                        : LAUNCH_COUNTED;
}

static bool replayed_executions_load(struct step_run *run, const struct trace *trace,
                                     struct error *err)
{
    struct query query = query_begin(trace, model_step_sql_replay_executions_sql);
    for (size_t i = 0; i < run->launch_count; i++) {
        struct launch *launch = &run->launches[i];
        query_bind(&query, 1, launch->first_execution_id);
        query_bind(&query, 2, launch->last_execution_id);
        query_bind(&query, 3, launch->id);
        executions_read(&query, NULL, &launch->executions, &launch->execution_count);
    }
    return query_end(&query, err);
}

static bool launches_load(struct step_run *run, const struct trace *trace,
                          const struct window *window, struct error *err)
{
    struct query query = query_begin_range(trace, model_step_sql_launches_sql, window->launches);
    size_t capacity = 0;
    while (query_next(&query)) {
        const struct node *node = query_node(&query, 1);
        if (!node || !window_has_run(window, query_integer(&query, 2)))
            continue;
        APPEND(run->launches, run->launch_count, capacity) = (struct launch){
            .id = query_integer(&query, 0),
            .node = node,
            .scope_run_id = query_integer(&query, 2),
            .start_ns = row_time_ns(&query, 3, -WINDOW_MAX_NS),
            .duration_ns = row_time_ns(&query, 4, 0),
            .device = query_integer(&query, 5),
            .stream = query_integer(&query, 6),
            .graph = trace_graph(trace, query_integer(&query, 7)),
            .host_ns = row_time_ns(&query, 8, -WINDOW_MAX_NS),
            .call_ns = row_time_ns(&query, 12, 0),
            .detail = detail_parse(query_text(&query, 9)),
            .first_execution_id = query_integer(&query, 10),
            .last_execution_id = query_integer(&query, 11),
        };
    }
    return query_end(&query, err) && replayed_executions_load(run, trace, err);
}

static bool host_calls_load(struct step_run *run, const struct trace *trace,
                            const struct window *window, struct error *err)
{
    struct query query =
        query_begin_range(trace, model_step_sql_host_calls_sql, window->host_calls);
    size_t capacity = 0;
    while (query_next(&query)) {
        const struct node *node = query_node(&query, 1);
        if (!node || !window_has_run(window, query_integer(&query, 2)))
            continue;
        APPEND(run->host_calls, run->host_call_count, capacity) = (struct host_call){
            .id = query_integer(&query, 0),
            .node = node,
            .scope_run_id = query_integer(&query, 2),
            .start_ns = row_time_ns(&query, 3, -WINDOW_MAX_NS),
            .duration_ns = row_time_ns(&query, 4, 0),
            .bytes = query_integer(&query, 5),
            .next_execution_id = query_integer(&query, 6),
        };
    }
    return query_end(&query, err);
}

/* From the first to the last place of the step's work in launch order. */
static struct id_range work_range(const struct step_run *run)
{
    struct id_range range = {INT64_MAX, 0};
    if (run->execution_count > 0)
        range =
            (struct id_range){run->executions[0].id, run->executions[run->execution_count - 1].id};
    for (size_t i = 0; i < run->launch_count; i++) {
        int64_t id = run->launches[i].first_execution_id;
        range.first = id < range.first ? id : range.first;
        range.last = id > range.last ? id : range.last;
    }
    return range;
}

static bool waits_load(struct step_run *run, const struct trace *trace, struct error *err)
{
    struct query query = query_begin_range(trace, model_step_sql_waits_sql, work_range(run));
    size_t capacity = 0;
    while (query_next(&query)) {
        APPEND(run->waits, run->wait_count, capacity) = (struct wait){
            .src = query_integer(&query, 0),
            .dst = query_integer(&query, 1),
            .through_host = query_integer(&query, 2) == 1,
        };
    }
    return query_end(&query, err);
}

/* An incomplete trace may end in the middle of a step's eager work, and one that lost its oldest
 * runs may begin there. */
static bool cut_find(struct step_run *run, const struct trace *trace, struct error *err)
{
    bool lacks_start = trace_diagnostic(trace, "runs_dropped");
    if ((trace->complete && !lacks_start) || run->execution_count == 0)
        return true;
    struct query query = query_begin(
        trace, "SELECT (SELECT min(id) FROM executions), (SELECT max(id) FROM executions)");
    const struct execution *last = &run->executions[run->execution_count - 1];
    run->may_be_cut =
        query_next(&query) && ((lacks_start && run->executions->id == query_integer(&query, 0)) ||
                               (!trace->complete && last->id == query_integer(&query, 1)));
    return query_end(&query, err);
}

static bool window_load(struct step_run *run, const struct trace *trace,
                        const struct window *window, struct error *err)
{
    *run = (struct step_run){
        .id = window->id,
        .last_scope_run_id = window->run_count ? window->run_ids[window->run_count - 1] : UNKNOWN,
        .start_ns = window->start_ns,
        .end_ns = window->end_ns,
    };
    struct query query =
        query_begin_range(trace, model_step_sql_eager_executions_sql, window->executions);
    executions_read(&query, window, &run->executions, &run->execution_count);
    if (!query_end(&query, err) || !launches_load(run, trace, window, err))
        return false;
    run->found = run->execution_count > 0 || run->launch_count > 0;
    return !run->found || (host_calls_load(run, trace, window, err) &&
                           waits_load(run, trace, err) && cut_find(run, trace, err));
}

bool step_run_load(struct step_run *run, const struct step *step, int64_t before_id,
                   struct error *err)
{
    *run = (struct step_run){0};
    while (is_known(before_id)) {
        struct window window;
        bool succeeded = window_find(&window, step, before_id, err) &&
                         (!window.found || window_load(run, step->trace, &window, err));
        before_id = window.found && step->timing != TIMING_NONE ? window.id : UNKNOWN;
        window_free(&window);
        if (!succeeded || run->found)
            return succeeded;
    }
    return true;
}

/* Ids are in order of return, so threads can put starts out of order by about so many rows. */
enum {
    HOST_SPAN_DISORDER = 16
};

/* The table has no index on time, but bisection can use the order of its ids. */
static int64_t first_host_span_id(struct query *query, int64_t last_id, int64_t start_ns)
{
    int64_t low = 0, high = last_id;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        query_bind(query, 1, middle);
        if (query_next(query) && query_integer(query, 3) < start_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low - HOST_SPAN_DISORDER;
}

static enum host_span_cause cause_parse(const char *text)
{
    return strcmp(text, "graph_build") == 0 ? HOST_SPAN_GRAPH_BUILD
           : strcmp(text, "compile") == 0   ? HOST_SPAN_COMPILE
           : strcmp(text, "python") == 0    ? HOST_SPAN_PYTHON
                                            : HOST_SPAN_TRACER;
}

static bool host_spans_load(struct step_run *run, const struct trace *trace, struct error *err)
{
    int64_t start_ns = run->span->start_ns, end_ns = end_ns_of(start_ns, run->span->wall_ns);
    int64_t last_id;
    if (!query_one_integer(trace, "SELECT max(id) FROM host_spans", &last_id, err))
        return false;
    if (!is_known(last_id) || !is_known(end_ns))
        return true;
    struct query query = query_begin(trace, model_step_sql_host_spans_sql);
    query_bind(&query, 1, first_host_span_id(&query, last_id, start_ns));
    size_t capacity = 0;
    for (int late_count = 0; late_count < HOST_SPAN_DISORDER && query_next(&query);) {
        struct host_span span = {
            .cause = cause_parse(query_text(&query, 0)),
            .scope_run_id = query_integer(&query, 1),
            .thread = query_integer(&query, 2),
            .start_ns = query_time_ns(&query, 3, -STEP_MAX_NS),
            .duration_ns = query_time_ns(&query, 4, 0),
            .spent_ns = query_time_ns(&query, 5, 0),
            .next_execution_id = query_integer(&query, 6),
            .node = trace_node(trace, query_integer(&query, 7)),
        };
        span.spent_ns = earlier_ns(span.spent_ns, span.duration_ns);
        if (span.start_ns >= end_ns)
            late_count++;
        else if (end_ns_of(span.start_ns, span.duration_ns) > start_ns)
            APPEND(run->host_spans, run->host_span_count, capacity) = span;
    }
    return query_end(&query, err);
}

bool step_run_read(struct step_run *run, const struct steps *steps, const struct step_span *span,
                   struct error *err)
{
    *run = (struct step_run){.span = span};
    if (!scope_runs_of_span(&run->scope_runs, steps, span, err))
        return false;
    struct window window = {
        .executions = span->executions, .launches = span->launches, .host_calls = span->host_calls};
    if (span->kind->source == SOURCE_SCOPE) {
        const struct scope_runs *runs = &run->scope_runs;
        size_t capacity = 0;
        for (size_t i = scope_runs_lower_bound(runs, span->scope_run_id);
             i < runs->count && runs->items[i].id <= span->scope_runs.last; i++)
            if (scope_run_is_within(&runs->items[i], span->scope_run_id))
                APPEND(window.run_ids, window.run_count, capacity) = runs->items[i].id;
    }
    const struct trace *trace = steps->trace;
    struct query query =
        query_begin_range(trace, model_step_sql_eager_executions_sql, span->executions);
    executions_read(&query, &window, &run->executions, &run->execution_count);
    bool succeeded = query_end(&query, err) && launches_load(run, trace, &window, err) &&
                     host_calls_load(run, trace, &window, err) && waits_load(run, trace, err) &&
                     host_spans_load(run, trace, err);
    window_free(&window);
    return succeeded;
}

size_t step_run_size(const struct step_run *run)
{
    size_t count = run->execution_count;
    for (size_t i = 0; i < run->launch_count; i++)
        count += run->launches[i].execution_count;
    return count;
}

void step_run_free(struct step_run *run)
{
    for (size_t i = 0; i < run->launch_count; i++)
        free(run->launches[i].executions);
    free(run->executions);
    free(run->launches);
    free(run->host_calls);
    free(run->waits);
    free(run->host_spans);
    scope_runs_free(&run->scope_runs);
    memset(run, 0, sizeof *run);
}
