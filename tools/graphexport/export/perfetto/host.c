#include "base/progress.h"
#include "export/perfetto/timeline.h"

extern const char export_perfetto_sql_host_calls_sql[];

/* A run that was never closed lasts to the end of the trace. */
static void scope_run_write(struct timeline *timeline, struct query *query)
{
    struct slice run = {
        .run_id = query_integer(query, 0),
        .node = query_node(query, 1),
        .start_ns = query_integer(query, 2),
        .bytes = UNKNOWN,
        .is_frame = true,
    };
    int64_t duration_ns = query_integer(query, 3);
    if (!run.node || !is_known(run.start_ns) || !selection_shows(timeline->selection, run.node))
        return;
    run.unfinished = !is_known(duration_ns);
    int64_t trace_end_ns = run.unfinished ? trace_meta_integer(timeline->trace, "end_ns") : 0;
    if (run.unfinished)
        duration_ns = trace_end_ns > run.start_ns ? known_add(trace_end_ns, -run.start_ns) : 0;
    if (!time_window_has(&timeline->window, run.start_ns, duration_ns))
        return;
    run.end_ns = run.start_ns + duration_ns;
    tracks_write_scope_run(&timeline->tracks, query_integer(query, 4), &run);
}

static void call_write(struct timeline *timeline, struct query *query)
{
    struct slice call = {
        .run_id = query_integer(query, 0),
        .node = query_node(query, 1),
        .start_ns = query_integer(query, 2),
        .bytes = query_integer(query, 5),
    };
    int64_t duration_ns = query_integer(query, 3);
    if (!call.node || !selection_shows(timeline->selection, call.node) ||
        !time_window_has(&timeline->window, call.start_ns, duration_ns))
        return;
    call.end_ns = call.start_ns + duration_ns;
    struct lane *lane = tracks_call_lane(&timeline->tracks, query_integer(query, 6), call.start_ns);
    if (lane)
        lane_add(lane, timeline->tracks.events, NULL, 0, &call);
}

static bool rows_write(struct timeline *timeline, const char *table, const char *sql,
                       struct id_range range, void (*row_write)(struct timeline *, struct query *),
                       struct error *err)
{
    struct progress progress =
        progress_begin("writing the host's tracks", timeline_last_id(timeline, table, range, err));
    struct query query = query_begin_range(timeline->trace, sql, range);
    while (timeline_is_writable(timeline) && query_next(&query)) {
        progress_update(&progress, query_integer(&query, 0));
        row_write(timeline, &query);
    }
    progress_end(&progress);
    return query_end(&query, err) && !error_is_set(err);
}

bool host_write(struct timeline *timeline, struct error *err)
{
    static const char runs_sql[] = "SELECT id, node_id, start_ns, duration_ns, thread FROM "
                                   "scope_runs WHERE id BETWEEN ?1 AND ?2 ORDER BY id";
    return rows_write(timeline, "scope_runs", runs_sql, timeline->window.scope_runs,
                      scope_run_write, err) &&
           rows_write(timeline, "host_calls", export_perfetto_sql_host_calls_sql,
                      timeline->window.host_calls, call_write, err);
}
