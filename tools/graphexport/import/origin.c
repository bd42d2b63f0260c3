#include "import/origin.h"

#include "trace/writer.h"

#include <stdlib.h>

extern const char import_sql_unknown_values_sql[];

static void diagnostic_add(struct trace_writer *writer, const char *code, const char *severity,
                           int64_t count, const char *message)
{
    if (count == 0)
        return;
    char *sql =
        memory_format("INSERT INTO diagnostic_rows VALUES ('%s', '', '%s', ?, ?)", code, severity);
    trace_writer_prepare(writer, sql);
    trace_writer_insert(writer, &count, 1, message);
    free(sql);
}

static void diagnostics_add(struct trace_writer *writer, const struct origin *origin,
                            const char *tool)
{
    char *imported =
        memory_format("imported from %s: dependencies are stream order, also inside graphs, and "
                      "host times include that profiler's cost",
                      tool);
    diagnostic_add(writer, "imported", "note", 1, imported);
    free(imported);
    diagnostic_add(writer, "rank_inferred", "note", origin->is_rank_inferred,
                   "the file gives no rank, so ranks follow the order of files and process ids");
    diagnostic_add(writer, "graph_nodes_missing", "note", origin->whole_replays > 0,
                   "the file has no kernels of replays; profile with --cuda-graph-trace=node");
    diagnostic_add(writer, "events_unreadable", "loss", origin->unreadable_events,
                   "events of the imported file have no valid time, and are left out");
    diagnostic_add(writer, "work_missing", "loss", origin->launches_without_work,
                   "the imported file has launches without their GPU work, as when profiling "
                   "stops before that has run");
}

bool origin_store(const struct origin *origin, const char *draft_path, const char *path,
                  struct error *err)
{
    const char *tool = origin->format == FOREIGN_KINETO ? "torch.profiler" : "Nsight Systems";
    struct trace_writer writer = trace_writer_open(draft_path, false);
    writer.path = path;
    trace_writer_prepare(&writer, "REPLACE INTO meta_rows VALUES ('imported_from', ?)");
    trace_writer_insert(&writer, NULL, 0, tool);
    if (is_known(origin->rank)) {
        trace_writer_prepare(&writer, "REPLACE INTO meta_rows VALUES ('rank', ?)");
        trace_writer_insert(&writer, &origin->rank, 1, NULL);
    }
    diagnostics_add(&writer, origin, tool);
    trace_writer_run(&writer, import_sql_unknown_values_sql);
    return trace_writer_close(&writer, err);
}
