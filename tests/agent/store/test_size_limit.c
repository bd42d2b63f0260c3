/* What the size limit leaves of replays, at each level of detail. */
#include "script.h"
#include "store/store.h"
#include "suite.h"

#include <limits.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    ROOMY = 10000,
    MAX_BYTES = 1 << 20,
    STEPS = 60000,
    STEPS_PER_COMMIT = 777,
    LAG = 100, /* a replay's records come this many steps after its launch */
    KERNEL_NS = 10,
    REPLAY_NS = 2 * KERNEL_NS,
};

static struct store *store; /* lasts as long as the process, as the writer's does */
static sqlite3 *trace;
static int64_t file_bytes;

static void launch(uint32_t step, enum launch_detail detail)
{
    script_push("step");
    script_send(
        (struct event){EVENT_GRAPH_LAUNCH, .replay = {{STREAM}, GRAPH_EXEC, 0, step, detail}}, NULL,
        0);
    script_pop();
}

static void deliver(uint32_t step, enum launch_detail detail)
{
    int64_t start_ns = (int64_t)step * REPLAY_NS;
    if (detail == DETAIL_NODES) {
        script_record("k", step, 1, start_ns, start_ns + KERNEL_NS);
        script_record("k", step, 2, start_ns + KERNEL_NS, start_ns + REPLAY_NS);
    } else if (detail == DETAIL_WHOLE) {
        struct record record = {{NODE_GRAPH_LAUNCH},
                                .start_ns = start_ns,
                                start_ns + REPLAY_NS,
                                .correlation_id = step,
                                .is_timed = true};
        script_send((struct event){EVENT_RECORDS}, &record, sizeof record);
    }
}

static void store_steps(const char *path, enum launch_detail detail)
{
    script_begin(ROOMY);
    store = store_open(model, &(struct store_options){path, .max_bytes = MAX_BYTES});
    script_build(EVENT_INSTANTIATED, (struct sketch_node[]){{'a', ""}, {'b', "a"}, {0}});
    for (uint32_t step = 1; step <= STEPS + LAG; step++) {
        if (step <= STEPS)
            launch(step, detail);
        if (step > LAG)
            deliver(step - LAG, detail);
        if (step % STEPS_PER_COMMIT == 0) {
            builder_prepare_commit(builder);
            ck_assert(store_commit(store, model));
        }
    }
    script_finish();
    ck_assert(store_finish(store, model));
}

/* The file is gone once it is open. */
static void trace_make(enum launch_detail detail)
{
    char folder[] = "/tmp/size_limit.XXXXXX", path[PATH_MAX];
    ck_assert_ptr_nonnull(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/db.sqlite", folder);

    store_steps(path, detail);

    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    file_bytes = status.st_size;
    ck_assert_int_eq(sqlite3_open_v2(path, &trace, SQLITE_OPEN_READONLY, NULL), SQLITE_OK);
    unlink(path);
    rmdir(folder);
}

/* UNKNOWN for SQL's NULL. */
static int64_t value(const char *sql)
{
    sqlite3_stmt *statement;
    ck_assert_int_eq(sqlite3_prepare_v2(trace, sql, -1, &statement, NULL), SQLITE_OK);
    ck_assert_int_eq(sqlite3_step(statement), SQLITE_ROW);
    bool is_null = sqlite3_column_type(statement, 0) == SQLITE_NULL;
    int64_t result = is_null ? UNKNOWN : sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return result;
}

#define STATS_OF(kind) " FROM nodes JOIN node_stats ON node_id = id WHERE kind = '" kind "'"

START_TEST(the_oldest_replays_go_and_the_aggregates_stay_whole)
{
    enum launch_detail detail = (enum launch_detail)_i;
    trace_make(detail);
    ck_assert_int_gt(file_bytes, MAX_BYTES / 2);
    ck_assert_int_le(file_bytes, MAX_BYTES);

    int64_t kept = value("SELECT count(*) FROM launches");
    ck_assert_int_eq(value("SELECT min(id) FROM launches"), STEPS - kept + 1);
    ck_assert_int_eq(value("SELECT count" STATS_OF("graph_launch")), STEPS);
    ck_assert_int_eq(value("SELECT sum(count)" STATS_OF("kernel")), 2 * (int64_t)STEPS);
    ck_assert_int_eq(value("SELECT total_ns" STATS_OF("graph_launch")),
                     detail == DETAIL_COUNTED ? UNKNOWN : (int64_t)STEPS * REPLAY_NS);

    int64_t built_scope_runs = 2, rows_per_step = detail == DETAIL_NODES ? 4 : 2;
    kept += value("SELECT count(*) FROM executions") + value("SELECT count(*) FROM scope_runs");
    ck_assert_int_eq(value("SELECT count FROM diagnostics WHERE code = 'runs_dropped'"),
                     built_scope_runs + rows_per_step * STEPS - kept);
}
END_TEST

START_TEST(each_replay_that_is_kept_is_whole)
{
    enum launch_detail detail = (enum launch_detail)_i;
    trace_make(detail);
    int64_t kept = value("SELECT count(*) FROM launches");
    ck_assert_int_eq(value("SELECT count(*) FROM launches JOIN scope_runs AS runs "
                           "ON runs.id = scope_run_id"),
                     kept);
    ck_assert_int_eq(value("SELECT count(duration_ns) FROM launches"),
                     detail == DETAIL_COUNTED ? 0 : kept);
    int64_t executions = detail == DETAIL_NODES ? 2 * kept : 0;
    ck_assert_int_eq(value("SELECT count(*) FROM executions"), executions);
    ck_assert_int_eq(
        value("SELECT count(*) FROM executions JOIN launches ON launches.id = launch_id"),
        executions);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_oldest_replays_go_and_the_aggregates_stay_whole, DETAIL_NODES,
                        DETAIL_COUNTED + 1);
    tcase_add_loop_test(tests, each_replay_that_is_kept_is_whole, DETAIL_NODES, DETAIL_COUNTED + 1);
}
