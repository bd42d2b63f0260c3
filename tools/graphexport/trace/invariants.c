#include "trace/invariants.h"

#include "base/units.h"
#include "trace/query.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const char trace_sql_replayed_spans_sql[], trace_sql_work_before_calls_sql[],
    trace_sql_work_before_replays_sql[];

enum {
    /* The GPU stamps a kernel's end up to 2 us after its successor's start. */
    EDGE_SLACK_NS = 10 * 1000,

    /* The GPU's clock is mapped to the host's, and may drift from it. */
    CLOCK_SLACK_NS = 1000 * 1000,
    CLOCK_DRIFT_DIVISOR = 1000,

    LATER_WINDOWS = 8,
    EXECUTIONS_PER_WINDOW = 512,
    CALLS_PER_WINDOW = 64,
};

struct span {
    int64_t start_ns, end_ns;
};

/* Keeps the losses first. Only the first breach of a rule is reported. */
__attribute__((format(printf, 3, 4))) static void breach_add(struct trace *trace, const char *rule,
                                                             const char *format, ...)
{
    size_t index = 0, count = trace->diagnostic_count;
    for (size_t i = 0; i < count; i++) {
        const struct diagnostic *known = &trace->diagnostics[i];
        if (!strcmp(known->code, "impossible_times") && known->subject &&
            !strcmp(known->subject, rule))
            return;
        index += !strcmp(known->severity, "loss");
    }

    char example[200];
    va_list values;
    va_start(values, format);
    vsnprintf(example, sizeof example, format, values);
    va_end(values);
    const char *version = trace_meta(trace, "agent_version");
    bool is_known_fault = version && !strcmp(version, "0.1.0") &&
                          (trace_diagnostic(trace, "sampled") || trace_diagnostic(trace, "paused"));
    char *message = memory_format(
        "the trace holds times that cannot be true: %s%s", example,
        is_known_fault ? "; graphagent 0.1.0 stored false ends when it sampled or paused" : "");

    trace->diagnostics =
        memory_grow(trace->diagnostics, count, &(size_t){count}, sizeof *trace->diagnostics);
    struct diagnostic *added = &trace->diagnostics[index];
    memmove(added + 1, added, (trace->diagnostic_count++ - index) * sizeof *added);
    *added = (struct diagnostic){"impossible_times", "warning", arena_text(&trace->arena, message),
                                 rule, 1};
    free(message);
}

/* How much later `time_ns` is than `limit_ns`; 0 if either is unknown. */
static int64_t excess_ns(int64_t time_ns, int64_t limit_ns)
{
    return is_known(time_ns) && is_known(limit_ns) ? known_add(time_ns, -limit_ns) : 0;
}

/* Compares a time of the GPU's clock with one of the host's, in either order. */
static bool is_surely_later(int64_t time_ns, int64_t limit_ns)
{
    return is_known(limit_ns) &&
           excess_ns(time_ns, limit_ns) > CLOCK_SLACK_NS + llabs(limit_ns) / CLOCK_DRIFT_DIVISOR;
}

static void devices_check(struct trace *trace)
{
    int64_t run_ns = trace_meta_integer(trace, "end_ns");
    for (size_t i = 0; i < trace->device_count; i++) {
        const struct device *device = &trace->devices[i];
        if (!is_known(device->first_start_ns) || !is_known(device->last_end_ns))
            continue;
        if (is_surely_later(0, device->first_start_ns))
            breach_add(trace, "outside the run", "work starts %s before the run does",
                       duration_text(-device->first_start_ns).text);
        if (is_surely_later(device->last_end_ns, run_ns))
            breach_add(trace, "outside the run", "work ends %s after the run does",
                       duration_text(excess_ns(device->last_end_ns, run_ns)).text);
        int64_t elapsed_ns = excess_ns(device->last_end_ns, device->first_start_ns);
        if (device->busy_ns > elapsed_ns)
            breach_add(trace, "busy beyond elapsed", "a device is busy for %s out of %s",
                       duration_text(device->busy_ns).text, duration_text(elapsed_ns).text);
    }
}

static struct span span_read(const struct query *query, int start_column)
{
    int64_t start_ns = query_integer(query, start_column);
    int64_t duration_ns = query_integer(query, start_column + 1);
    if (!is_known(start_ns) || !is_known(duration_ns))
        return (struct span){UNKNOWN, UNKNOWN};
    return (struct span){start_ns, known_add(start_ns, duration_ns)};
}

/* Visits a long window of a table's first rows, then short ones spread evenly up to its last row.
 * `sql` takes the first id and a number of rows, and gives the id first. */
static bool windows_visit(struct trace *trace, const char *table, const char *sql, int64_t rows,
                          void (*visit)(struct trace *, const struct query *, void *), void *state,
                          struct error *err)
{
    char *bounds_sql = memory_format("SELECT (SELECT min(id) FROM %s), min(id) "
                                     "FROM (SELECT id FROM %s ORDER BY id DESC LIMIT ?)",
                                     table, table);
    struct query bounds = query_begin(trace, bounds_sql);
    free(bounds_sql);
    query_bind(&bounds, 1, rows);
    int64_t first_id = UNKNOWN, last_id = UNKNOWN; /* of the first and the last window */
    if (query_next(&bounds)) {
        first_id = query_integer(&bounds, 0);
        last_id = query_integer(&bounds, 1);
    }
    if (!query_end(&bounds, err))
        return false;

    struct query query = query_begin(trace, sql);
    int64_t stride = excess_ns(last_id, first_id) / LATER_WINDOWS, unread_id = first_id;
    for (int window = 0; window <= LATER_WINDOWS && is_known(last_id); window++) {
        int64_t id = window ? known_add(last_id, (window - LATER_WINDOWS) * stride) : first_id;
        query_bind(&query, 1, id > unread_id ? id : unread_id);
        query_bind(&query, 2, window ? rows : rows * LATER_WINDOWS);
        while (query_next(&query)) {
            unread_id = known_add(query_integer(&query, 0), 1);
            visit(trace, &query, state);
        }
    }
    return query_end(&query, err);
}

/* The execution of a graph's node that was read last. */
struct replayed {
    int64_t launch_id;
    struct span span;
};

static void edge_check(struct trace *trace, const struct edge *edge, const struct replayed *by_node)
{
    const struct replayed *src = &by_node[edge->src->index], *dst = &by_node[edge->dst->index];
    if (edge->kind != EDGE_DEPENDS || edge->programmatic || src->launch_id != dst->launch_id)
        return;
    int64_t overlap_ns = excess_ns(src->span.end_ns, dst->span.start_ns);
    if (overlap_ns > EDGE_SLACK_NS)
        breach_add(trace, "overlap along an edge",
                   "in replay %lld, node %lld ends %s after the start of one that waits for it",
                   (long long)src->launch_id, (long long)edge->src->id,
                   duration_text(overlap_ns).text);
}

/* A loop's body runs many times in one replay, and the rows do not tell its iterations apart. */
static bool node_may_repeat(const struct node *node)
{
    while (node && node->kind != NODE_CONDITIONAL)
        node = node->owner;
    return node != NULL;
}

static void execution_visit(struct trace *trace, const struct query *query, void *state)
{
    struct replayed *by_node = state;
    const struct node *node = trace_node(trace, query_integer(query, 1));
    int64_t launch_id = query_integer(query, 2);
    if (!node || node->graph->id == 0 || launch_id <= 0 || node_may_repeat(node))
        return;
    by_node[node->index] = (struct replayed){launch_id, span_read(query, 3)};
    for (size_t i = 0; i < node->in_count; i++)
        edge_check(trace, node->in[i], by_node);
    for (size_t i = 0; i < node->out_count; i++)
        edge_check(trace, &node->out[i], by_node);
}

/* A row does not name the stream that its call waited for. All runs of a sync node therefore count
 * only if they found the work before them on one stream, and never the same work twice. */
struct sync_runs {
    int64_t stream_id, next_execution_id; /* of the run read last; 0 before the first */
    bool is_ambiguous;
    int64_t overrun_ns; /* the longest by which work outlasted a run */
};

struct syncs {
    bool has_one_context;
    struct sync_runs *by_node;
};

static bool sync_covers_context(const struct syncs *syncs, const struct node *sync)
{
    return syncs->has_one_context && !strcmp(sync->name, "context sync");
}

/* An event may have been recorded before earlier work than the last, so it proves nothing. */
static bool sync_always_awaits(const struct node *sync, const struct node *work)
{
    for (size_t i = 0; i < sync->in_count && strcmp(sync->name, "event sync") != 0; i++)
        if (sync->in[i]->src == work && sync->in[i]->kind == EDGE_DEPENDS)
            return sync->in[i]->count == sync->stats.count &&
                   sync->in[i]->count == work->stats.count;
    return false;
}

static void call_visit(struct trace *trace, const struct query *query, void *state)
{
    const struct syncs *syncs = state;
    const struct node *sync = trace_node(trace, query_integer(query, 1));
    if (!sync || sync->kind != NODE_SYNC)
        return;
    struct sync_runs *runs = &syncs->by_node[sync->index];
    if (!sync_covers_context(syncs, sync)) {
        int64_t next_execution_id = query_integer(query, 4), stream_id = query_integer(query, 8);
        runs->is_ambiguous |=
            !sync_always_awaits(sync, trace_node(trace, query_integer(query, 5))) ||
            next_execution_id == runs->next_execution_id ||
            (runs->stream_id && stream_id != runs->stream_id);
        runs->next_execution_id = next_execution_id;
        runs->stream_id = stream_id;
    }

    /* Another thread may have launched the work while this one was already waiting. */
    struct span call = span_read(query, 2), work = span_read(query, 6);
    bool was_queued = query_integer(query, 9) == 1 || is_surely_later(call.start_ns, work.start_ns);
    if (was_queued && is_surely_later(work.end_ns, call.end_ns) &&
        excess_ns(work.end_ns, call.end_ns) > runs->overrun_ns)
        runs->overrun_ns = excess_ns(work.end_ns, call.end_ns);
}

/* CUPTI 12.9 to 13.1 can let each replay rewrite the end of the copy before a graph's first launch.
 * The agent avoids that, but release 0.1.0 did not, and other profilers may not. */
static void replay_visit(struct trace *trace, const struct query *query, void *state)
{
    (void)state;
    const struct node *node = trace_node(trace, query_integer(query, 1));
    struct span copy = span_read(query, 2), replayed = span_read(query, 4);
    int64_t overlap_ns = excess_ns(copy.end_ns, replayed.end_ns);
    if (node && node->kind == NODE_MEMCPY && copy.start_ns < replayed.start_ns &&
        overlap_ns > EDGE_SLACK_NS)
        breach_add(trace, "overlap in a stream",
                   "a copy, node %lld, ends %s after work of replay %lld, which waited for it",
                   (long long)node->id, duration_text(overlap_ns).text,
                   (long long)query_integer(query, 0));
}

static bool edges_check(struct trace *trace, struct error *err)
{
    struct replayed *by_node = memory_array(trace->node_count, sizeof *by_node);
    bool succeeded = windows_visit(trace, "execution_rows", trace_sql_replayed_spans_sql,
                                   EXECUTIONS_PER_WINDOW, execution_visit, by_node, err);
    free(by_node);
    return succeeded;
}

static bool syncs_check(struct trace *trace, struct error *err)
{
    int64_t context_count;
    if (!query_one_integer(trace, "SELECT count(DISTINCT context) FROM stream_rows", &context_count,
                           err))
        return false;
    struct syncs syncs = {context_count == 1,
                          memory_array(trace->node_count, sizeof *syncs.by_node)};
    bool succeeded = windows_visit(trace, "host_call_rows", trace_sql_work_before_calls_sql,
                                   CALLS_PER_WINDOW, call_visit, &syncs, err);
    for (size_t i = 0; i < trace->node_count; i++)
        if (syncs.by_node[i].overrun_ns && !syncs.by_node[i].is_ambiguous)
            breach_add(trace, "past its sync",
                       "work ends %s after the synchronisation that awaited it, node %lld",
                       duration_text(syncs.by_node[i].overrun_ns).text,
                       (long long)trace->nodes[i].id);
    free(syncs.by_node);
    return succeeded;
}

bool invariants_check(struct trace *trace, struct error *err)
{
    devices_check(trace);
    return edges_check(trace, err) && syncs_check(trace, err) &&
           windows_visit(trace, "launch_rows", trace_sql_work_before_replays_sql, CALLS_PER_WINDOW,
                         replay_visit, NULL, err);
}
