#include "store/database.h"

#include "common/utf8.h"

#include <assert.h>
#include <stdio.h>

enum {
    ROWS_PER_INSERT = 64
};

extern const char store_statements_sql[];

struct prepared {
    struct prepared_key {
        const char *name;
        size_t rows;
    } key;
    sqlite3_stmt *statement;
    UT_hash_handle hh;
};

bool database_check(struct database *database, int result)
{
    if (result == SQLITE_OK || result == SQLITE_DONE || result == SQLITE_ROW ||
        !database_is_ok(database))
        return database_is_ok(database);
    int code = result & 0xff;
    int cause = code == SQLITE_IOERR || code == SQLITE_CANTOPEN
                    ? sqlite3_system_errno(database->connection)
                    : 0;
    int write_errno = database->write_errno ? *database->write_errno : 0;
    if (write_errno && (cause || code == SQLITE_IOERR || code == SQLITE_FULL))
        cause = write_errno;
    snprintf(database->error, sizeof database->error, "%s",
             cause ? strerrordesc_np(cause) : sqlite3_errstr(result));
    return false;
}

void database_run_script(struct database *database, const char *sql)
{
    if (database_is_ok(database))
        database_check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

void database_close(struct database *database)
{
    struct prepared *prepared = database->statements;
    HASH_CLEAR(hh, database->statements);
    for (struct prepared *next; prepared; prepared = next) {
        next = prepared->hh.next;
        sqlite3_finalize(prepared->statement);
        free(prepared);
    }
    sqlite3_close(database->connection);
    database->connection = NULL;
}

/* The text of a statement of statements.sql, for the caller to free. */
static char *named_text(struct database *database, const char *name)
{
    char heading[64];
    snprintf(heading, sizeof heading, "-- name: %s\n", name);
    const char *start = strstr(store_statements_sql, heading);
    assert(start);
    return alloc_printf(database->oom, "%.*s", (int)strcspn(start, ";"), start);
}

/* The text of a REPLACE of `rows` rows into every column of `table`, for the caller to free. */
static char *insert_text(struct database *database, const char *table, size_t rows)
{
    struct row query = row_begin(database, "column_count");
    row_add_text(&query, table);
    size_t columns = (size_t)row_end(&query);

    char *text = alloc_zeroed(database->oom, sizeof "REPLACE INTO  VALUES " + strlen(table) +
                                                 rows * (2 * columns + 2));
    char *end = stpcpy(stpcpy(stpcpy(text, "REPLACE INTO "), table), " VALUES ");
    for (size_t i = 0; i < rows * columns; i++)
        end = stpcpy(end, i == 0 ? "(?" : i % columns ? ",?" : "),(?");
    *end = ')';
    return text;
}

/* `name` is a table that takes `rows` rows at once, or with no rows a statement of statements.sql.
 */
static struct row begin(struct database *database, const char *name, size_t rows)
{
    if (!database_is_ok(database))
        return (struct row){database};
    struct prepared_key key = {name, rows};
    struct prepared *prepared;
    TABLE_FIND(database->statements, &key, prepared);
    if (!prepared) {
        TABLE_ADD_NEW(database->oom, database->statements, key, prepared);
        char *text = rows ? insert_text(database, name, rows) : named_text(database, name);
        database_check(database,
                       sqlite3_prepare_v3(database->connection, text, -1, SQLITE_PREPARE_PERSISTENT,
                                          &prepared->statement, NULL));
        free(text);
    }
    return (struct row){database, prepared->statement};
}

struct row row_begin(struct database *database, const char *name)
{
    return begin(database, name, 0);
}

struct row row_insert(struct database *database, const char *table)
{
    return begin(database, table, 1);
}

void row_add(struct row *row, int64_t value)
{
    if (!row->statement)
        return;
    if (value == UNKNOWN)
        sqlite3_bind_null(row->statement, ++row->bound);
    else
        sqlite3_bind_int64(row->statement, ++row->bound, value);
}

/* Many clients of SQLite refuse text that is not valid UTF-8. */
void row_add_text(struct row *row, const char *text)
{
    if (!row->statement)
        return;
    if (!text || !text[utf8_valid_size(text)]) {
        sqlite3_bind_text(row->statement, ++row->bound, text, -1, SQLITE_STATIC);
        return;
    }
    char *escaped = alloc_zeroed(row->database->oom, 4 * strlen(text) + 1);
    utf8_escape_invalid(escaped, text);
    sqlite3_bind_text(row->statement, ++row->bound, escaped, -1, free);
}

void row_add_share(struct row *row, double share)
{
    if (share < 0)
        row_add(row, UNKNOWN);
    else if (row->statement)
        sqlite3_bind_double(row->statement, ++row->bound, share);
}

void row_add_all(struct row *row, const void *members, size_t size)
{
    for (size_t offset = 0; offset < size; offset += sizeof(int64_t)) {
        int64_t value;
        memcpy(&value, (const char *)members + offset, sizeof value);
        row_add(row, value);
    }
}

int64_t row_end(struct row *row)
{
    if (!row->statement)
        return 0;
    bool is_whole = row->bound == sqlite3_bind_parameter_count(row->statement);
    int result = is_whole ? sqlite3_step(row->statement) : SQLITE_RANGE;
    int64_t value = result == SQLITE_ROW ? sqlite3_column_int64(row->statement, 0)
                                         : sqlite3_changes(row->database->connection);
    database_check(row->database, result);
    sqlite3_reset(row->statement);
    return value;
}

void database_insert(struct database *database, const char *table, const void *rows, size_t count,
                     size_t row_size)
{
    for (size_t done = 0, taken; done < count; done += taken) {
        taken = count - done >= ROWS_PER_INSERT ? ROWS_PER_INSERT : 1;
        struct row row = begin(database, table, taken);
        row_add_all(&row, (const char *)rows + done * row_size, taken * row_size);
        row_end(&row);
    }
}
