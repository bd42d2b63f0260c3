#include "trace/redirect.h"

#include "trace/query.h"
#include "trace/schema.h"

#include <sqlite3.h>
#include <stdlib.h>

static int64_t run_kept(const struct trace *trace, int64_t id)
{
    const struct dropped_run *dropped =
        trace->dropped_run_count ? bsearch(&id, trace->dropped_runs, trace->dropped_run_count,
                                           sizeof *dropped, integer_compare)
                                 : NULL;
    return dropped ? dropped->kept_id : id;
}

/* An id that no node ever had stays, for its reader to refuse. */
static int64_t node_kept(const struct trace *trace, int64_t id)
{
    const struct node *node = trace_node(trace, id);
    if (node)
        return node->id;
    bool was_dropped = trace->node_ids && bsearch(&id, trace->node_ids, trace->node_id_count,
                                                  sizeof *trace->node_ids, integer_compare);
    return was_dropped ? UNKNOWN : id;
}

static void id_map(sqlite3_context *context, sqlite3_value *value,
                   int64_t (*map)(const struct trace *, int64_t))
{
    int64_t id = sqlite3_value_type(value) == SQLITE_NULL
                     ? UNKNOWN
                     : map(sqlite3_user_data(context), sqlite3_value_int64(value));
    if (is_known(id))
        sqlite3_result_int64(context, id);
}

static void sql_kept_node(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    id_map(context, values[0], node_kept);
}

static void sql_kept_run(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    id_map(context, values[0], run_kept);
}

void redirect_define(const struct trace *trace, sqlite3 *db)
{
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
    void *data = (void *)trace;
    if (sqlite3_create_function(db, "kept_node", 1, flags, data, sql_kept_node, NULL, NULL) ||
        sqlite3_create_function(db, "kept_run", 1, flags, data, sql_kept_run, NULL, NULL))
        memory_exhausted();
}

/* A run's parent has a lower id, so it has been seen. */
static bool dropped_runs_read(struct trace *trace, struct error *err)
{
    size_t capacity = 0;
    struct query query = query_begin(trace, "SELECT id, parent_run_id FROM scope_run_rows "
                                            "WHERE kept_node(node_id) IS NULL ORDER BY id");
    while (query_next(&query)) {
        struct dropped_run run = {query_integer(&query, 0),
                                  run_kept(trace, query_integer(&query, 1))};
        APPEND(trace->dropped_runs, trace->dropped_run_count, capacity) = run;
    }
    return query_end(&query, err);
}

bool redirect_begin(struct trace *trace, struct error *err)
{
    bool has_dropped = false;
    for (size_t i = 0; i < trace->node_id_count; i++)
        has_dropped |= !trace->node_ids[i].node;
    trace->is_redirected = true;
    redirect_define(trace, trace->db);
    return (!has_dropped || dropped_runs_read(trace, err)) &&
           schema_redirect(trace->db, trace->path, err);
}
