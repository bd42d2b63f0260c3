/* The format-1 fixture, as the reader of next_format.c sees it. */
#include "suite.h"
#include "trace/query.h"

#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct trace *trace;
static struct error err;

/* Opens a copy of the fixture that `change` has been applied to. */
static void open_changed(const char *change)
{
    char path[] = "/tmp/graphagent-format-XXXXXX";
    close(mkstemp(path));
    sqlite3 *db;
    char *copy = sqlite3_mprintf("VACUUM INTO %Q", path);
    sqlite3_open_v2(FIXTURE, &db, SQLITE_OPEN_READONLY, NULL);
    ck_assert_int_eq(sqlite3_exec(db, copy, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_free(copy);
    sqlite3_close(db);
    sqlite3_open(path, &db);
    ck_assert_int_eq(sqlite3_exec(db, change, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
    trace = trace_open(path, &err);
    unlink(path);
}

static void close_trace(void)
{
    trace_close(trace);
    err = (struct error){0};
}

static int64_t value_of(const char *sql)
{
    int64_t value;
    ck_assert_msg(trace && query_one_integer(trace, sql, &value, &err), "%s", err.message);
    return value;
}

START_TEST(new_columns_have_their_default_and_new_tables_are_empty)
{
    trace = trace_open(FIXTURE, &err);
    ck_assert_int_eq(value_of("SELECT count(*) FROM node_rows WHERE added IS NULL"), 119);
    ck_assert_int_eq(value_of("SELECT sum(weight) FROM node_rows"), 7 * INT64_C(119));
    ck_assert_int_eq(value_of("SELECT count(*) FROM added_rows"), 0);
    ck_assert_int_eq(value_of("SELECT count(*) FROM executions"), 463);
}
END_TEST

START_TEST(the_file_is_read_in_place)
{
    trace = trace_open(FIXTURE, &err);
    ck_assert_int_eq(value_of("SELECT count(*) FROM sqlite_temp_master WHERE type != 'view'"), 0);
    ck_assert_int_eq(sqlite3_db_readonly(trace->db, "main"), 1);
}
END_TEST

static const char *const lookups[] = {
    "SELECT max(id) FROM execution_rows",
    "SELECT * FROM executions WHERE id BETWEEN 100 AND 110 ORDER BY id",
    "SELECT * FROM launches WHERE id = 3",
    "SELECT * FROM nodes WHERE id = 50",
    "SELECT * FROM kernels WHERE node_id = 50",
    "SELECT * FROM wait_rows WHERE dst BETWEEN 100 AND 110 ORDER BY dst, src",
};

START_TEST(a_lookup_by_key_scans_and_sorts_nothing)
{
    trace = trace_open(FIXTURE, &err);
    char *sql = memory_format("EXPLAIN QUERY PLAN %s", lookups[_i]);
    struct query plan = query_begin(trace, sql);
    while (query_next(&plan)) {
        const char *step = query_text(&plan, 3);
        ck_assert_msg(strstr(step, "SUBQUERY") || (strstr(step, "SEARCH") && !strstr(step, "AUTO")),
                      "%s", step);
    }
    ck_assert_int_gt(plan.rows, 0);
    ck_assert(query_end(&plan, &err));
    free(sql);
}
END_TEST

START_TEST(what_an_old_file_keeps_under_a_new_name_is_never_read)
{
    open_changed("CREATE VIEW added_rows AS SELECT 1 AS id, 'planted' AS value;"
                 "ALTER TABLE node_rows ADD COLUMN added TEXT DEFAULT 'planted'");
    ck_assert_int_eq(value_of("SELECT count(added) FROM node_rows"), 0);
    ck_assert_int_eq(value_of("SELECT count(*) FROM added_rows"), 0);
}
END_TEST

static const struct {
    const char *change, *message;
} refusals[] = {
    {"ALTER TABLE node_rows RENAME COLUMN target_id TO other", "node_rows has been redefined"},
    {"ALTER TABLE node_rows ADD COLUMN added AS (id)", "node_rows has been redefined"},
    {"PRAGMA user_version = 2", "has been redefined"},
    {"PRAGMA user_version = 4", "format version 4, so a newer graphagent wrote it"},
};

START_TEST(a_file_must_be_what_its_version_says)
{
    open_changed(refusals[_i].change);
    ck_assert_ptr_null(trace);
    ck_assert_msg(strstr(err.message, refusals[_i].message), "%s", err.message);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, close_trace);
    tcase_add_test(tests, new_columns_have_their_default_and_new_tables_are_empty);
    tcase_add_test(tests, the_file_is_read_in_place);
    tcase_add_loop_test(tests, a_lookup_by_key_scans_and_sorts_nothing, 0, ARRAY_COUNT(lookups));
    tcase_add_test(tests, what_an_old_file_keeps_under_a_new_name_is_never_read);
    tcase_add_loop_test(tests, a_file_must_be_what_its_version_says, 0, ARRAY_COUNT(refusals));
}
