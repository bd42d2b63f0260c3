/* link: graphexport_import */
/* The input changes cells of a small export: a byte each for the table, the row, the column and the
 * kind of value, and then the value. */
#include "import/nsight.h"
#include "playback_check.h"

#include <sqlite3.h>

static const struct {
    const char *name, *columns, *rows;
} tables[] = {
    {"StringIds", "id, value",
     "(1, 'cudaLaunchKernel_v7000'), (2, 'cudaGraphLaunch_v10000'), (3, 'cuStreamSynchronize'),"
     "(4, '_Z1av'), (5, 'cudaStreamBeginCapture'), (6, 'cudaMemcpy')"},
    {"CUPTI_ACTIVITY_KIND_RUNTIME", "globalTid, start, end, correlationId, nameId, returnValue",
     "(1, 10, 20, 1, 1, 0), (1, 30, 40, 2, 2, 0), (1, 50, 90, 3, 3, 0), (2, 60, 70, 4, 2, 0),"
     "(2, 80, 85, 5, 6, 0)"},
    {"CUPTI_ACTIVITY_KIND_KERNEL",
     "globalPid, start, end, correlationId, deviceId, streamId, mangledName, gridX",
     "(0, 25, 30, 1, 0, 7, 4, 1), (0, 45, 50, 2, 0, 7, 4, 1), (0, 50, 60, 2, 0, 8, 4, 2)"},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", "globalPid, start, end, correlationId, bytes, copyKind, srcKind",
     "(0, 81, 84, 5, 64, 2, 2)"},
    {"CUPTI_ACTIVITY_KIND_MEMSET", "globalPid, start, end, correlationId, bytes, memKind",
     "(0, 61, 62, 2, 64, 2)"},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", "globalPid, start, end, correlationId, graphId",
     "(0, 75, 80, 4, 1)"},
    {"NVTX_EVENTS", "globalTid, start, end, eventType, domainId, text, textId",
     "(1, 5, 95, 59, 0, 'step', NULL), (1, 6, NULL, 75, 1, 'NCCL', NULL),"
     "(1, 8, 99, 59, 1, NULL, 4), (2, 7, 65, 60, 0, 'request', NULL)"},
    {"ThreadNames", "globalTid, nameId", "(1, 4)"},
    {"TARGET_INFO_GPU", "id, name, clockRate, cuDevice", "(0, 'H100', 1980000000, 0)"},
    {"TARGET_INFO_CUDA_DEVICE", "pid, cudaId, gpuId", "(0, 0, 0)"},
    {"TARGET_INFO_SESSION_START_TIME", "utcEpochNs", "(1700000000000000000)"},
    {"META_DATA_CAPTURE", "name, value",
     "('PROCESS_0:COMMAND', 'python'), ('PROCESS_0:ARGUMENT_0', 'a.py')"},
};

static void cell_change(sqlite3 *db, struct input *input)
{
    size_t table = take_number(input, 1) % ARRAY_COUNT(tables);
    int row = (int)(take_number(input, 1) % 6) + 1;
    const char *column = tables[table].columns;
    for (uint64_t skipped = take_number(input, 1) % 8; skipped > 0; skipped--)
        column = strchr(column, ' ') ? strchr(column, ' ') + 1 : tables[table].columns;
    char *sql = memory_format("UPDATE %s SET %.*s = ? WHERE rowid = %d", tables[table].name,
                              (int)strcspn(column, ","), column, row);
    sqlite3_stmt *update;
    require(sqlite3_prepare_v2(db, sql, -1, &update, NULL) == SQLITE_OK);
    uint64_t kind = take_number(input, 1) % 4, value = take_number(input, kind == 1 ? 1 : 8);
    if (kind == 3)
        sqlite3_bind_text(update, 1, (const char *)&value, sizeof value, NULL);
    else if (kind > 0)
        sqlite3_bind_int64(update, 1, (int64_t)value);
    require(sqlite3_step(update) == SQLITE_DONE);
    sqlite3_finalize(update);
    free(sql);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    sqlite3 *db;
    require(sqlite3_open(":memory:", &db) == SQLITE_OK);
    for (size_t i = 0; i < ARRAY_COUNT(tables); i++) {
        char *sql = memory_format("CREATE TABLE %s (%s); INSERT INTO %s VALUES %s", tables[i].name,
                                  tables[i].columns, tables[i].name, tables[i].rows);
        require(sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK);
        free(sql);
    }
    for (struct input input = {bytes, size}; input.size > 0;)
        cell_change(db, &input);

    struct error err = {0};
    struct foreign_file file = {0};
    require(nsight_read(&file, db, "export", &err));
    playback_check(&file, true);
    sqlite3_close(db);
    return 0;
}
