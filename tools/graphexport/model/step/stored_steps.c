#include "model/step/stored_steps.h"

#include "base/hash.h"
#include "model/step/kind_times.h"
#include "model/step/scope_runs.h"

#include <stdlib.h>

enum {
    /* Raise this when a change to find/ gives other steps. */
    METHOD_VERSION = 5,

    STEP_ROW_BYTES = 28,
    EXTENT_ROW_BYTES = 64,
};

/* Of all that the steps depend on. The count of changes stands for the rows. Scopes are hashed as
 * they were loaded, since naming rules may have changed them. */
static int64_t fingerprint_of(const struct trace *trace, int64_t change_count)
{
    uint64_t hash =
        hash_number(hash_text(METHOD_VERSION, GRAPHAGENT_VERSION), (uint64_t)change_count);
    const char *const keys[] = {"start_unix_ns", "end_ns", "complete"};
    for (size_t i = 0; i < ARRAY_COUNT(keys); i++)
        hash = hash_text(hash, trace_meta(trace, keys[i]));
    for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++)
        if (node->graph->id == 0 && node_is_scope(node) && is_known(node->stats.host_ns))
            hash += hash_number(hash_text(node->kind, node->name), (uint64_t)node->id);
    return (int64_t)(hash >> 1);
}

int64_t steps_stored_bytes(const struct steps *steps)
{
    return (int64_t)steps->span_count * (STEP_ROW_BYTES + steps->is_long_run * EXTENT_ROW_BYTES);
}

static void extents_store(const struct steps *steps, struct trace_writer *writer)
{
    trace_writer_prepare(writer,
                         "INSERT INTO step_extent_rows VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)");
    for (size_t i = 0; i < steps->span_count; i++) {
        const struct step_span *span = &steps->spans[i];
        int64_t row[15] = {(int64_t)i + 1,       span->detail,       span->lacks_times,
                           span->first_work_ns,  span->last_work_ns, span->scope_run_id,
                           span->execution_count};
        const struct id_range ranges[] = {span->executions, span->launches, span->host_calls,
                                          span->scope_runs};
        for (size_t k = 0; k < ARRAY_COUNT(ranges); k++) {
            row[7 + 2 * k] = ranges[k].first == INT64_MAX ? UNKNOWN : ranges[k].first;
            row[8 + 2 * k] = ranges[k].last;
        }
        trace_writer_insert(writer, row, ARRAY_COUNT(row), NULL);
    }
    int64_t change_count = known_or(file_change_count(writer->db), -1) + 1;
    int64_t row[] = {fingerprint_of(steps->trace, change_count), steps->is_unsettled,
                     steps->has_warm_up_pause, (int64_t)steps->pause_count, steps->pause_ns};
    trace_writer_prepare(writer, "INSERT INTO step_search_rows VALUES (?,?,?,?,?)");
    trace_writer_insert(writer, row, ARRAY_COUNT(row), NULL);
}

void steps_store(const struct steps *steps, const struct step_times *times,
                 struct trace_writer *writer)
{
    trace_writer_run(writer, "DELETE FROM step_kind_rows; DELETE FROM step_rows; "
                             "DELETE FROM step_extent_rows; DELETE FROM step_search_rows");
    trace_writer_prepare(writer,
                         "INSERT INTO step_kind_rows (id, source, scope_id, graph_id, name) "
                         "VALUES (?,?,?,?,?)");
    for (size_t i = 0; i < steps->kind_count; i++) {
        const struct step_kind *kind = &steps->kinds[i];
        int64_t row[] = {(int64_t)i + 1, kind->source, kind->scope ? kind->scope->id : UNKNOWN,
                         kind->graph ? kind->graph->id : UNKNOWN};
        trace_writer_insert(writer, row, ARRAY_COUNT(row), kind->name);
    }
    trace_writer_prepare(writer, "INSERT INTO step_rows VALUES (?,?,?,?,?,?,?)");
    for (size_t i = 0; i < steps->span_count; i++) {
        const struct step_span *span = &steps->spans[i];
        int64_t row[] = {(int64_t)i + 1,     (int64_t)span->kind->index + 1,
                         span->state,        span->start_ns,
                         span->wall_ns,      times[i].busy_ns,
                         times[i].exposed_ns};
        trace_writer_insert(writer, row, ARRAY_COUNT(row), NULL);
    }
    if (steps->is_long_run)
        extents_store(steps, writer);
}

/* Refuses the query unless the column holds a number from `least` to `most`. */
static int64_t column_within(struct query *query, int column, int64_t least, int64_t most)
{
    int64_t value = query_integer(query, column);
    if (value >= least && value <= most)
        return value;
    query_refuse(query, "a stored step makes no sense");
    return least;
}

static bool search_load(struct steps *steps, struct error *err)
{
    int64_t change_count = file_change_count(steps->trace->db);
    struct query query =
        query_begin(steps->trace, "SELECT fingerprint, is_unsettled, has_warm_up_pause, "
                                  "pause_count, pause_ns FROM step_search_rows");
    bool holds = query_next(&query) && is_known(change_count) &&
                 query_integer(&query, 0) == fingerprint_of(steps->trace, change_count);
    if (holds) {
        steps->is_unsettled = column_within(&query, 1, 0, 1);
        steps->has_warm_up_pause = column_within(&query, 2, 0, 1);
        steps->pause_count = (size_t)column_within(&query, 3, 0, INT32_MAX);
        steps->pause_ns = column_within(&query, 4, 0, STEP_MAX_NS);
    }
    return query_end(&query, err) && holds;
}

/* The number of rows, which have the ids from 1 up to it; 0 if that cannot be. */
static size_t rows_count(const struct trace *trace, const char *sql, struct error *err)
{
    int64_t count;
    return query_one_integer(trace, sql, &count, err) && count > 0 &&
                   count <= trace->size_bytes / STEP_ROW_BYTES
               ? (size_t)count
               : 0;
}

static bool kinds_load(struct steps *steps, struct error *err)
{
    const struct trace *trace = steps->trace;
    size_t count = rows_count(trace, "SELECT max(id) FROM step_kind_rows", err);
    steps->kinds = arena_array(&steps->arena, count, sizeof *steps->kinds);
    struct query query = query_begin(
        trace, "SELECT source, scope_id, graph_id, name FROM step_kind_rows ORDER BY id");
    for (size_t i = 0; i < count && query_next(&query) && query_text(&query, 3); i++) {
        struct step_kind *kind = &steps->kinds[steps->kind_count++];
        *kind = (struct step_kind){
            .index = i,
            .name = arena_text(&steps->arena, query_text(&query, 3)),
            .source = (enum step_source)column_within(&query, 0, SOURCE_NONE, SOURCE_REPLAY),
            .scope = trace_node(trace, query_integer(&query, 1)),
            .graph = trace_graph(trace, query_integer(&query, 2)),
        };
        if (kind->source == SOURCE_SCOPE || (kind->scope && !node_is_scope(kind->scope)))
            query_refuse(&query, "a stored kind of step makes no sense");
    }
    return query_end(&query, err) && count > 0 && steps->kind_count == count;
}

static struct id_range range_read(const struct query *query, int column)
{
    return (struct id_range){known_or(query_integer(query, column), INT64_MAX),
                             known_or(query_integer(query, column + 1), 0)};
}

static bool spans_load(struct steps *steps, struct error *err)
{
    size_t count = rows_count(steps->trace, "SELECT max(id) FROM step_extent_rows", err);
    steps->spans = arena_array(&steps->arena, count, sizeof *steps->spans);
    struct query query = query_begin(
        steps->trace,
        "SELECT kind_id, state, start_ns, wall_ns, detail, lacks_times, first_work_ns, "
        "last_work_ns, scope_run_id, execution_count, first_execution_id, last_execution_id, "
        "first_launch_id, last_launch_id, first_call_id, last_call_id, first_run_id, "
        "last_run_id FROM step_rows JOIN step_extent_rows USING (id) ORDER BY id");
    while (steps->span_count < count && query_next(&query))
        steps->spans[steps->span_count++] = (struct step_span){
            .kind = &steps->kinds[column_within(&query, 0, 1, (int64_t)steps->kind_count) - 1],
            .state = (enum step_state)column_within(&query, 1, STEP_STEADY, STEP_INCOMPLETE),
            .start_ns = query_time_ns(&query, 2, -STEP_MAX_NS),
            .wall_ns = query_time_ns(&query, 3, 0),
            .detail = (enum launch_detail)column_within(&query, 4, LAUNCH_NODES, LAUNCH_COUNTED),
            .lacks_times = column_within(&query, 5, 0, 1),
            .first_work_ns = query_time_ns(&query, 6, -STEP_MAX_NS),
            .first_compute_ns = query_time_ns(&query, 6, -STEP_MAX_NS), /* at the earliest */
            .last_work_ns = query_time_ns(&query, 7, -STEP_MAX_NS),
            .scope_run_id = query_integer(&query, 8),
            .execution_count = column_within(&query, 9, 0, INT64_C(1) << 40),
            .executions = range_read(&query, 10),
            .launches = range_read(&query, 12),
            .host_calls = range_read(&query, 14),
            .scope_runs = range_read(&query, 16),
        };
    return query_end(&query, err) && count > 0 && steps->span_count == count;
}

bool steps_load(struct steps *steps)
{
    struct error ignored = {0};
    /* Only the search knows whether steps that overlap do so with more than their copies. */
    if (search_load(steps, &ignored) && kinds_load(steps, &ignored) &&
        spans_load(steps, &ignored) && !steps_share_time(steps)) {
        kinds_measure(steps);
        steps->is_long_run = true;
        if (steps->kinds->count > 0)
            return true;
    }
    arena_free(&steps->arena);
    *steps = (struct steps){.trace = steps->trace};
    return false;
}
