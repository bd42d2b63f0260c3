/* A connection to the trace. The first error sticks to it, and every later call does nothing. */
#ifndef AGENT_STORE_DATABASE_H
#define AGENT_STORE_DATABASE_H

#include "base/alloc.h"
#include "model/rows.h"

#include <sqlite3.h>

struct database {
    struct oom_guard *oom;
    const int *write_errno; /* see struct store_options */
    sqlite3 *connection;
    struct prepared *statements;
    char error[256]; /* empty until something fails */
};

/* A statement that takes its values one by one. */
struct row {
    struct database *database;
    sqlite3_stmt *statement;
    int bound;
};

static inline bool database_is_ok(const struct database *database)
{
    return !*database->error;
}

/* Makes `result` the error unless it is a success. Returns database_is_ok(). */
bool database_check(struct database *database, int result);

void database_run_script(struct database *database, const char *sql);
void database_close(struct database *database);

/* `name` is one of statements.sql, and must be a literal. */
struct row row_begin(struct database *database, const char *name);

/* Inserts or replaces a row, with a value for each column. `table` must be a literal. */
struct row row_insert(struct database *database, const char *table);

/* UNKNOWN, NULL and a negative share are stored as NULL. Text is borrowed until row_end(). */
void row_add(struct row *row, int64_t value);
void row_add_text(struct row *row, const char *text);
void row_add_share(struct row *row, double share);

/* Adds each member of a struct that has only int64_t members. */
void row_add_all(struct row *row, const void *members, size_t size);

/* Runs it. The result is a query's first value, or the number of rows changed. */
int64_t row_end(struct row *row);

/* Inserts `count` structs of `row_size` bytes that have only int64_t members. */
void database_insert(struct database *database, const char *table, const void *rows, size_t count,
                     size_t row_size);

#endif
