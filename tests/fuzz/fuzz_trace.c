/* link: graphexport_cmd */
/* runs: 30 */
/* The input changes cells of the fixture, which every report then reads. Changed bytes would mostly
 * test SQLite. */
#include "base/memory.h"
#include "cmd/dispatch.h"
#include "fuzz.h"

#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_EDITS = 16
};

static char path[] = "/tmp/fuzz_trace.XXXXXX";

static char *reports[][6] = {
    {"report", path},
    {"tree", path},
    {"graph", path, "--fold"},
    {"graph", path, "--one-step"},
    {"export", path, "--json"},
    {"export", path, "--csv"},
    {"export", path, "--folded"},
    {"export", path, "--perfetto"},
    {"export", path, "--html"},
    {"stats", path},
    {"stats", path, "--by", "kernel"},
    {"critical-path", path},
    {"critical-path", path, "--dot"},
    {"headroom", path, "--what-if", "*=2x"},
    {"check", path, "--require-graph", "*"},
    {"check", path, "--budget", "*=1ms"},
    {"diff", FIXTURE, path},
    {"diff", path, FIXTURE, "--dot"},
    {"ranks", path, FIXTURE},
    {"source", path, "*"},
};

static const char *const values[] = {
    "NULL",
    "-1",
    "9223372036854775807",
    "-9223372036854775807",
    "1e300",
    "''",
    "x'22ff0a'",
    "'scope'",
    "'kernel'",
    "'conditional'",
    "'child_graph'",
    "'graph_launch'",
    "'while'",
    "'calls'",
};

static void path_remove(void)
{
    unlink(path);
}

/* The caller closes it. */
static sqlite3 *fixture_copy(void)
{
    static sqlite3 *fixture;
    if (!fixture) {
        require(sqlite3_open_v2(FIXTURE, &fixture, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK);
        require(close(mkstemp(path)) == 0 && atexit(path_remove) == 0);
        require(freopen("/dev/null", "we", stdout) != NULL);
    }
    sqlite3 *db;
    require(sqlite3_open(path, &db) == SQLITE_OK);
    sqlite3_exec(db, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", NULL, NULL, NULL);
    sqlite3_backup *backup = sqlite3_backup_init(db, "main", fixture, "main");
    require(backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE);
    sqlite3_backup_finish(backup);
    return db;
}

/* Sets a column in some rows, which are picked by their first column. Constraints may refuse. */
static void edit_apply(sqlite3 *db, struct input *input)
{
    sqlite3_stmt *column;
    require(
        sqlite3_prepare_v2(db,
                           "SELECT t.name, c.name, (SELECT name FROM pragma_table_info(t.name)) "
                           "FROM sqlite_master t, pragma_table_info(t.name) c "
                           "WHERE t.type = 'table' LIMIT 1 OFFSET ?",
                           -1, &column, NULL) == SQLITE_OK);
    sqlite3_bind_int(column, 1, (int)take_number(input, 1));
    unsigned period = 1U << take_number(input, 1) % 8;
    unsigned phase = (unsigned)take_number(input, 1) % period;
    size_t choice = take_number(input, 1);
    char *value = choice % 2 ? memory_text(values[choice / 2 % ARRAY_COUNT(values)])
                             : memory_format("%zu", choice / 2);
    char *sql = NULL;
    if (sqlite3_step(column) == SQLITE_ROW)
        sql = sqlite3_mprintf("UPDATE OR IGNORE %s SET \"%w\" = %s WHERE \"%w\" %% %u = %u",
                              sqlite3_column_text(column, 0), sqlite3_column_text(column, 1), value,
                              sqlite3_column_text(column, 2), period, phase);
    sqlite3_finalize(column);
    if (sql)
        sqlite3_exec(db, sql, NULL, NULL, NULL);
    sqlite3_free(sql);
    free(value);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct input input = {bytes, size};
    bool is_intact = input.size == 0;
    sqlite3 *db = fixture_copy();
    for (int i = 0; i < MAX_EDITS && input.size > 0; i++)
        edit_apply(db, &input);
    sqlite3_close(db);

    for (size_t i = 0; i < ARRAY_COUNT(reports); i++) {
        struct error err = {0};
        char *argv[1 + ARRAY_COUNT(*reports)] = {"graphexport"};
        memcpy(argv + 1, reports[i], sizeof reports[i]);
        enum status status = dispatch(argv, &err);
        require(error_is_set(&err) ? !is_intact : status != STATUS_ERROR);
    }
    return 0;
}
