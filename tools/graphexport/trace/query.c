#include "trace/query.h"

#include "trace/connection.h"

#include <math.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* A damaged file can have pages that lead to the same pages again and again. One run of a query may
 * therefore take only so many of SQLite's instructions, and give one row, for each byte. */
enum {
    INSTRUCTIONS_PER_TICK = 100000,
    INSTRUCTIONS_PER_BYTE = 200,
    SPARE_TICKS = 100
};

static int budget_is_spent(void *running_query)
{
    struct query *query = running_query;
    return ++query->ticks >
           SPARE_TICKS + query->trace->size_bytes / (INSTRUCTIONS_PER_TICK / INSTRUCTIONS_PER_BYTE);
}

static void result_check(struct query *query, int result)
{
    if (result == SQLITE_OK || query->failure)
        return;
    struct error err = {0};
    connection_explain(query->trace->db, query->trace->path, &err);
    query->failure = memory_text(err.message);
}

struct query query_begin(const struct trace *trace, const char *sql)
{
    struct query query = {.trace = trace};
    result_check(&query, sqlite3_prepare_v2(trace->db, sql, -1, &query.statement, NULL));
    return query;
}

static bool query_restart(struct query *query)
{
    if (query->failure)
        return false;
    sqlite3_reset(query->statement);
    query->finished = false;
    query->ticks = query->rows = 0;
    return true;
}

void query_bind(struct query *query, int parameter, int64_t value)
{
    if (query_restart(query))
        result_check(query, is_known(value) ? sqlite3_bind_int64(query->statement, parameter, value)
                                            : sqlite3_bind_null(query->statement, parameter));
}

struct query query_begin_range(const struct trace *trace, const char *sql, struct id_range range)
{
    struct query query = query_begin(trace, sql);
    query_bind(&query, 1, range.first);
    query_bind(&query, 2, range.last);
    return query;
}

bool query_next(struct query *query)
{
    if (query->failure || query->finished)
        return false;
    sqlite3_progress_handler(query->trace->db, INSTRUCTIONS_PER_TICK, budget_is_spent, query);
    int result = sqlite3_step(query->statement);
    sqlite3_progress_handler(query->trace->db, 0, NULL, NULL);
    if (result == SQLITE_ROW && ++query->rows > query->trace->size_bytes + 1)
        query_refuse(query, "it gives more rows than its size allows");
    if (result == SQLITE_ROW)
        return !query->failure;
    query->finished = true;
    if (result != SQLITE_DONE)
        result_check(query, result);
    return false;
}

int64_t query_integer(const struct query *query, int column)
{
    sqlite3_value *value = sqlite3_column_value(query->statement, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? UNKNOWN : sqlite3_value_int64(value);
}

double query_real(const struct query *query, int column)
{
    sqlite3_value *value = sqlite3_column_value(query->statement, column);
    return sqlite3_value_type(value) == SQLITE_NULL ? NAN : sqlite3_value_double(value);
}

const char *query_text(const struct query *query, int column)
{
    return (const char *)sqlite3_column_text(query->statement, column);
}

const struct node *query_node(struct query *query, int column)
{
    const struct node *node = trace_node(query->trace, query_integer(query, column));
    if (!node)
        query_refuse(query, "it holds a run of a node that does not exist");
    return node;
}

void query_refuse(struct query *query, const char *format, ...)
{
    if (query->failure)
        return;
    char cause[256];
    va_list values;
    va_start(values, format);
    vsnprintf(cause, sizeof cause, format, values);
    va_end(values);
    query->failure = memory_format("%s is corrupt: %s", query->trace->path, cause);
}

bool query_end(struct query *query, struct error *err)
{
    bool succeeded = !query->failure;
    if (!succeeded)
        error_set(err, "%s", query->failure);
    sqlite3_finalize(query->statement);
    free(query->failure);
    *query = (struct query){.finished = true};
    return succeeded;
}

bool query_one_integer(const struct trace *trace, const char *sql, int64_t *value,
                       struct error *err)
{
    struct query query = query_begin(trace, sql);
    *value = query_next(&query) ? query_integer(&query, 0) : UNKNOWN;
    return query_end(&query, err);
}
