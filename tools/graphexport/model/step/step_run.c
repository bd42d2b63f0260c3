#include "model/step/step_run.h"

#include <stdlib.h>
#include <string.h>

extern const char model_step_sql_executions_sql[], model_step_sql_launches_sql[],
    model_step_sql_host_calls_sql[], model_step_sql_waits_sql[], model_step_sql_host_spans_sql[];

enum {
    CACHED_STREAMS = 16
};

struct stream {
    bool is_cached;
    int64_t id, device, context, stream;
};

/* The view `executions` looks each row's stream up three times, which would take most of the time.
 */
struct reader {
    struct step_run *run;
    struct query stream_query;
    struct stream streams[CACHED_STREAMS];
};

static const struct stream *stream_find(struct reader *reader, int64_t id)
{
    struct stream *stream = &reader->streams[(uint64_t)id % CACHED_STREAMS];
    if (stream->is_cached && stream->id == id)
        return stream;
    struct query *query = &reader->stream_query;
    query_bind(query, 1, id);
    *stream = query_next(query) ? (struct stream){true, id, query_integer(query, 0),
                                                  query_integer(query, 1), query_integer(query, 2)}
                                : (struct stream){true, id, UNKNOWN, UNKNOWN, UNKNOWN};
    return stream;
}

/* Another thread's work may lie among the ids of a scope's run. */
static bool is_of_step(const struct step_run *run, int64_t scope_run_id)
{
    return run->span->kind->source != SOURCE_SCOPE ||
           scope_run_is_within(scope_run_find(&run->scope_runs, scope_run_id),
                               run->span->scope_run_id);
}

/* Reads the executions of `launch`, or for NULL the eager ones. */
static void executions_read(struct reader *reader, struct query *query, struct launch *launch)
{
    struct step_run *run = reader->run;
    struct execution **executions = launch ? &launch->executions : &run->executions;
    size_t *count = launch ? &launch->execution_count : &run->execution_count, capacity = 0;
    struct id_range ids =
        launch ? (struct id_range){launch->first_execution_id, launch->last_execution_id}
               : run->span->executions;
    query_bind(query, 1, ids.first);
    query_bind(query, 2, ids.last);
    query_bind(query, 3, launch ? launch->id : UNKNOWN);
    for (const struct node *node; query_next(query) && (node = query_node(query, 1));) {
        int64_t scope_run_id = launch ? launch->scope_run_id : query_integer(query, 2);
        if (!launch && !is_of_step(run, scope_run_id))
            continue;
        const struct stream *stream = stream_find(reader, query_integer(query, 5));
        APPEND(*executions, *count, capacity) = (struct execution){
            .id = query_integer(query, 0),
            .node = node,
            .scope_run_id = scope_run_id,
            .start_ns = query_time_ns(query, 3, -STEP_MAX_NS),
            .duration_ns = query_time_ns(query, 4, 0),
            .device = stream->device,
            .context = stream->context,
            .stream = stream->stream,
            .bytes = node->transfer ? known_or(query_integer(query, 6), node->transfer->size_bytes)
                                    : UNKNOWN,
            .launched_ns = launch ? UNKNOWN : query_time_ns(query, 7, -STEP_MAX_NS),
            .operator_call =
                !node->operator_varies || query_integer(query, 0) < node->operator_varied_at
                    ? node->default_operator_call
                    : NULL,
        };
    }
}

static bool operator_calls_load(struct step_run *run, const struct trace *trace, struct error *err)
{
    if (trace->operator_call_count == 0)
        return true;
    struct query query = query_begin_range(
        trace,
        "SELECT id, operator_id FROM run_operator_rows WHERE id BETWEEN ?1 AND ?2 ORDER BY id",
        run->span->executions);
    for (size_t i = 0; query_next(&query);) {
        int64_t id = query_integer(&query, 0);
        while (i < run->execution_count && run->executions[i].id < id)
            i++;
        if (i < run->execution_count && run->executions[i].id == id)
            run->executions[i].operator_call = trace_operator_call(trace, query_integer(&query, 1));
    }
    return query_end(&query, err);
}

static int by_start(const void *left_item, const void *right_item)
{
    const struct execution *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->start_ns, right->start_ns), COMPARE(left->id, right->id));
}

static bool executions_load(struct step_run *run, const struct trace *trace, struct error *err)
{
    struct reader reader = {
        .run = run,
        .stream_query =
            query_begin(trace, "SELECT device, context, stream FROM stream_rows WHERE id = ?"),
    };
    struct query query = query_begin(trace, model_step_sql_executions_sql);
    executions_read(&reader, &query, NULL);
    for (size_t i = 0; i < run->launch_count; i++) {
        struct launch *launch = &run->launches[i];
        executions_read(&reader, &query, launch);
        if (launch->execution_count > 1)
            qsort(launch->executions, launch->execution_count, sizeof *launch->executions,
                  by_start);
    }
    bool succeeded = query_end(&query, err);
    return query_end(&reader.stream_query, err) && succeeded;
}

static enum launch_detail detail_parse(const char *text)
{
    return strcmp(text, "nodes") == 0   ? LAUNCH_NODES
           : strcmp(text, "whole") == 0 ? LAUNCH_WHOLE
                                        : LAUNCH_COUNTED;
}

static bool launches_load(struct step_run *run, const struct trace *trace, struct error *err)
{
    struct query query = query_begin_range(trace, model_step_sql_launches_sql, run->span->launches);
    size_t capacity = 0;
    while (query_next(&query)) {
        const struct node *node = query_node(&query, 1);
        if (!node || !is_of_step(run, query_integer(&query, 2)))
            continue;
        APPEND(run->launches, run->launch_count, capacity) = (struct launch){
            .id = query_integer(&query, 0),
            .node = node,
            .scope_run_id = query_integer(&query, 2),
            .start_ns = query_time_ns(&query, 3, -STEP_MAX_NS),
            .duration_ns = query_time_ns(&query, 4, 0),
            .device = query_integer(&query, 5),
            .stream = query_integer(&query, 6),
            .graph = trace_graph(trace, query_integer(&query, 7)),
            .host_ns = query_time_ns(&query, 8, -STEP_MAX_NS),
            .call_ns = query_time_ns(&query, 12, 0),
            .detail = detail_parse(query_text(&query, 9)),
            .first_execution_id = query_integer(&query, 10),
            .last_execution_id = query_integer(&query, 11),
        };
    }
    return query_end(&query, err);
}

static bool host_calls_load(struct step_run *run, const struct trace *trace, struct error *err)
{
    struct query query =
        query_begin_range(trace, model_step_sql_host_calls_sql, run->span->host_calls);
    size_t capacity = 0;
    while (query_next(&query)) {
        const struct node *node = query_node(&query, 1);
        if (!node || !is_of_step(run, query_integer(&query, 2)))
            continue;
        APPEND(run->host_calls, run->host_call_count, capacity) = (struct host_call){
            .id = query_integer(&query, 0),
            .node = node,
            .scope_run_id = query_integer(&query, 2),
            .start_ns = query_time_ns(&query, 3, -STEP_MAX_NS),
            .duration_ns = query_time_ns(&query, 4, 0),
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
            .src_node = trace_node(trace, query_integer(&query, 2)),
            .dst_node = trace_node(trace, query_integer(&query, 3)),
        };
    }
    return query_end(&query, err);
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
        if (query_next(query) && query_integer(query, 1) < start_ns)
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
            .start_ns = query_time_ns(&query, 1, -STEP_MAX_NS),
            .duration_ns = query_time_ns(&query, 2, 0),
            .spent_ns = query_time_ns(&query, 3, 0),
            .node = trace_node(trace, query_integer(&query, 4)),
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
    const struct trace *trace = steps->trace;
    *run =
        (struct step_run){.span = span, .is_imported = trace_meta(trace, "imported_from") != NULL};
    return scope_runs_of_span(&run->scope_runs, steps, span, err) &&
           launches_load(run, trace, err) && executions_load(run, trace, err) &&
           operator_calls_load(run, trace, err) && host_calls_load(run, trace, err) &&
           waits_load(run, trace, err) && host_spans_load(run, trace, err);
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
    free(run->concurrent);
    scope_runs_free(&run->scope_runs);
    memset(run, 0, sizeof *run);
}
