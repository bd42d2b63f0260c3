#include "trace/moved_runs.h"

#include "base/sort.h"
#include "trace/connection.h"

#include <sqlite3.h>
#include <stdlib.h>

static const char *const table_names[RUN_TABLE_COUNT] = {"execution_rows", "launch_rows"};
static const char *const function_names[RUN_TABLE_COUNT] = {"execution_node", "launch_node"};

const struct run_move *run_move_find(const struct moved_runs *moved, int64_t id)
{
    size_t begun;
    PARTITION_POINT(begun, moved->count, i, moved->blocks[i].first_id <= id);
    const struct run_block *block = begun > 0 ? &moved->blocks[begun - 1] : NULL;
    int64_t offset;
    if (!block || __builtin_sub_overflow(id, block->first_id, &offset))
        return NULL;
    if ((uint64_t)offset < block->count && block->moves[offset].offset == offset)
        return &block->moves[offset];
    return bsearch(&offset, block->moves, block->count, sizeof *block->moves, integer_compare);
}

/* In SQL, f(id, node_id). */
static void row_node(sqlite3_context *call, int count, sqlite3_value **values)
{
    (void)count;
    const struct run_move *move =
        run_move_find(sqlite3_user_data(call), sqlite3_value_int64(values[0]));
    if (move)
        sqlite3_result_int64(call, move->node_id);
    else
        sqlite3_result_value(call, values[1]);
}

static bool function_create(sqlite3 *db, enum run_table table, struct moved_runs *moved)
{
    return sqlite3_create_function(db, function_names[table], 2,
                                   SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, moved,
                                   row_node, NULL, NULL) == SQLITE_OK;
}

/* The table's rows as they read now: an older format's come through a view of the same name. */
static void rows_append(sqlite3_str *script, sqlite3 *db, const char *table)
{
    sqlite3_stmt *view = NULL;
    sqlite3_prepare_v2(db,
                       "SELECT substr(sql, instr(sql, ' AS SELECT') + 4) FROM sqlite_temp_master "
                       "WHERE name = ?",
                       -1, &view, NULL);
    sqlite3_bind_text(view, 1, table, -1, SQLITE_STATIC);
    if (sqlite3_step(view) == SQLITE_ROW)
        sqlite3_str_appendf(script, "(%s)", sqlite3_column_text(view, 0));
    else
        sqlite3_str_appendf(script, "main.%s", table);
    sqlite3_finalize(view);
}

static bool view_create(sqlite3 *db, enum run_table table)
{
    const char *name = table_names[table];
    char *all = memory_format("SELECT * FROM %s", name);
    sqlite3_stmt *columns = NULL;
    bool succeeded = sqlite3_prepare_v2(db, all, -1, &columns, NULL) == SQLITE_OK;
    free(all);

    sqlite3_str *script = sqlite3_str_new(NULL);
    sqlite3_str_appendf(script, "DROP VIEW IF EXISTS temp.%s; CREATE TEMP VIEW %s AS SELECT ", name,
                        name);
    for (int i = 0; i < sqlite3_column_count(columns); i++) {
        const char *column = sqlite3_column_name(columns, i);
        sqlite3_str_appendall(script, i > 0 ? ", " : "");
        if (text_compare(column, "node_id") == 0)
            sqlite3_str_appendf(script, "%s(id, node_id) AS ", function_names[table]);
        sqlite3_str_appendf(script, "\"%w\"", column);
    }
    sqlite3_finalize(columns);
    sqlite3_str_appendall(script, " FROM ");
    rows_append(script, db, name);
    char *sql = sqlite3_str_finish(script);
    if (!sql)
        memory_exhausted();
    succeeded = succeeded && sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK;
    sqlite3_free(sql);
    return succeeded;
}

bool trace_move_runs(struct trace *trace, enum run_table table, struct moved_runs moved,
                     struct error *err)
{
    if (moved.count == 0)
        return true;
    if (!trace->moved_runs)
        trace->moved_runs = arena_array(&trace->arena, RUN_TABLE_COUNT, sizeof moved);
    trace->moved_runs[table] = moved;
    return (function_create(trace->db, table, &trace->moved_runs[table]) &&
            view_create(trace->db, table)) ||
           connection_explain(trace->db, trace->path, err);
}

void moved_runs_store(const struct trace *trace, struct trace_writer *writer)
{
    for (enum run_table table = 0; trace->moved_runs && table < RUN_TABLE_COUNT; table++) {
        struct moved_runs *moved = &trace->moved_runs[table];
        if (!error_is_set(&writer->failure) && !function_create(writer->db, table, moved))
            memory_exhausted();
        char *sql =
            memory_format("UPDATE %s SET node_id = %s(id, node_id) WHERE id BETWEEN ?1 AND ?1 + ?2",
                          table_names[table], function_names[table]);
        trace_writer_prepare(writer, sql);
        free(sql);
        for (size_t i = 0; i < moved->count; i++) {
            const struct run_block *block = &moved->blocks[i];
            int64_t ids[] = {block->first_id, block->moves[block->count - 1].offset};
            trace_writer_insert(writer, ids, ARRAY_COUNT(ids), NULL);
        }
    }
}
