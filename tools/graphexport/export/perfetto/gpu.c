#include "base/progress.h"
#include "export/perfetto/timeline.h"
#include "export/perfetto/waits.h"

#include <stdlib.h>

extern const char export_perfetto_sql_eager_sql[], export_perfetto_sql_launches_sql[],
    export_perfetto_sql_replayed_sql[];

/* Of launches.sql; the other two queries have the first of them. */
enum column {
    COLUMN_ID,
    COLUMN_NODE,
    COLUMN_START,
    COLUMN_DURATION,
    COLUMN_DEVICE,
    COLUMN_STREAM,
    COLUMN_BYTES,
    COLUMN_SCOPE_RUN,
    COLUMN_FIRST_EXECUTION,
    COLUMN_LAST_EXECUTION,
    COLUMN_IS_WHOLE,
    COLUMN_GRAPH,
    COLUMN_HOST_TIME,
    COLUMN_THREAD,
};

struct gpu {
    struct timeline *timeline;
    struct query eager, launches, replayed, parent_run;
    struct waits waits;
    struct progress progress;

    struct stack stack;                    /* of the work at hand */
    struct frame frames[STACK_MAX_FRAMES]; /* the same, with the runs */

    /* The runs of graph 0's scopes that were last looked up, by depth. */
    int64_t run_ids[TRACE_MAX_DEPTH + 1];
    int run_count;
};

/* Finds the run of each scope above `node`, from that of the innermost. */
static void runs_trace(struct gpu *gpu, const struct node *node, int64_t run_id)
{
    for (int depth = node->depth - 1; depth >= 0; depth--) {
        if (depth < gpu->run_count && gpu->run_ids[depth] == run_id && is_known(run_id))
            break;
        gpu->run_ids[depth] = run_id;
        if (depth > 0 && is_known(run_id)) {
            query_bind(&gpu->parent_run, 1, run_id);
            run_id = query_next(&gpu->parent_run) ? query_integer(&gpu->parent_run, 0) : UNKNOWN;
        }
    }
    gpu->run_count = node->depth;
}

/* Starts the stack with the current row, which is eager work or a launch. */
static void stack_begin(struct gpu *gpu, const struct query *row, const struct node *node)
{
    gpu->stack.count = 0;
    stack_extend(&gpu->stack, node);
    runs_trace(gpu, node, query_integer(row, COLUMN_SCOPE_RUN));
    for (int depth = 0; depth < node->depth; depth++)
        gpu->frames[depth] = (struct frame){gpu->stack.frames[depth], gpu->run_ids[depth]};
    gpu->frames[node->depth] = (struct frame){node, query_integer(row, COLUMN_ID)};
}

static bool row_is_in_time(const struct gpu *gpu, const struct query *row)
{
    return time_window_has(&gpu->timeline->window, query_integer(row, COLUMN_START),
                           query_integer(row, COLUMN_DURATION));
}

/* Draws the current row, which is the top of the stack, under the first `shown_count` frames. */
static struct slice_ref work_draw(struct gpu *gpu, const struct query *row, size_t shown_count)
{
    struct tracks *tracks = &gpu->timeline->tracks;
    if (shown_count == 0 || !row_is_in_time(gpu, row))
        return (struct slice_ref){0};
    bool is_shown = shown_count == gpu->stack.count;
    struct slice work = {
        .node = is_shown ? gpu->stack.frames[shown_count - 1] : NULL,
        .run_id = query_integer(row, COLUMN_ID),
        .start_ns = query_integer(row, COLUMN_START),
        .bytes = query_integer(row, COLUMN_BYTES),
    };
    work.end_ns = work.start_ns + query_integer(row, COLUMN_DURATION);
    struct lane *lane = tracks_stream_lane(tracks, query_integer(row, COLUMN_DEVICE),
                                           query_integer(row, COLUMN_STREAM), work.start_ns);
    if (lane)
        lane_add(lane, tracks->events, gpu->frames, shown_count - is_shown, &work);
    return (struct slice_ref){is_shown ? lane : NULL, work.start_ns, work.end_ns};
}

static size_t frames_shown(const struct gpu *gpu)
{
    return stack_shown_count(&gpu->stack, gpu->timeline->selection);
}

static void eager_write(struct gpu *gpu)
{
    struct query *row = &gpu->eager;
    const struct node *node = query_node(row, 1);
    if (!node || !row_is_in_time(gpu, row))
        return;
    stack_begin(gpu, row, node);
    struct slice_ref slice_ref = work_draw(gpu, row, frames_shown(gpu));
    waits_add(&gpu->waits, &gpu->timeline->flows, query_integer(row, COLUMN_ID), slice_ref,
              slice_ref);
}

/* The work of one replay that starts first, and that ends last. */
struct work_ends {
    struct slice_ref first, last;
};

static struct work_ends replay_nodes_draw(struct gpu *gpu)
{
    struct query *row = &gpu->replayed;
    query_bind(row, 1, query_integer(&gpu->launches, COLUMN_FIRST_EXECUTION));
    query_bind(row, 2, query_integer(&gpu->launches, COLUMN_LAST_EXECUTION));
    query_bind(row, 3, query_integer(&gpu->launches, COLUMN_ID));
    flows_begin_replay(&gpu->timeline->flows);

    struct work_ends ends = {0};
    size_t launch_depth = gpu->stack.count;
    for (const struct node *node; query_next(row) && (node = query_node(row, 1));) {
        gpu->stack.count = launch_depth;
        stack_extend(&gpu->stack, node);
        for (size_t i = launch_depth; i < gpu->stack.count; i++)
            gpu->frames[i] = (struct frame){gpu->stack.frames[i], UNKNOWN};
        struct slice_ref slice_ref = work_draw(gpu, row, frames_shown(gpu));
        flows_add_replayed(&gpu->timeline->flows, node, slice_ref);
        if (!ends.first.lane)
            ends.first = slice_ref;
        if (slice_ref.lane && (!ends.last.lane || slice_ref.end_ns >= ends.last.end_ns))
            ends.last = slice_ref;
    }
    return ends;
}

/* Such a replay has no work to select, so --graph selects it through its graph. */
static struct work_ends replay_whole_draw(struct gpu *gpu)
{
    const struct timeline *timeline = gpu->timeline;
    const struct graph *graph =
        trace_graph(timeline->trace, query_integer(&gpu->launches, COLUMN_GRAPH));
    size_t count = frames_shown(gpu);
    if (graph && !selection_filter(timeline->selection)->scope) {
        if (!selection_has_graph(timeline->selection, graph))
            count = 0;
        else if (count == 0)
            count = gpu->stack.count;
    }
    struct slice_ref slice_ref = work_draw(gpu, &gpu->launches, count);
    return (struct work_ends){slice_ref, slice_ref};
}

/* The trace has the moment of the call, but not its length. */
static struct slice_ref launch_call_draw(struct gpu *gpu, const struct node *node)
{
    struct tracks *tracks = &gpu->timeline->tracks;
    int64_t host_ns = query_integer(&gpu->launches, COLUMN_HOST_TIME);
    if (!time_window_has(&gpu->timeline->window, host_ns, 0))
        return (struct slice_ref){0};
    const struct lane *lane =
        tracks_call_lane(tracks, query_integer(&gpu->launches, COLUMN_THREAD), INT64_MAX);
    struct slice call = {
        .node = node,
        .run_id = query_integer(&gpu->launches, COLUMN_ID),
        .start_ns = host_ns,
        .end_ns = host_ns,
        .bytes = UNKNOWN,
    };
    events_write_slice(tracks->events, lane->track, &call);
    return (struct slice_ref){lane, host_ns, host_ns};
}

static void launch_write(struct gpu *gpu)
{
    struct timeline *timeline = gpu->timeline;
    struct query *row = &gpu->launches;
    const struct node *node = query_node(row, 1);
    if (!node)
        return;
    struct work_ends ends = {0};
    if (row_is_in_time(gpu, row) || !is_known(query_integer(row, COLUMN_DURATION))) {
        stack_begin(gpu, row, node);
        bool is_whole = query_integer(row, COLUMN_IS_WHOLE) == 1;
        ends = is_whole ? replay_whole_draw(gpu) : replay_nodes_draw(gpu);
    }
    if (ends.first.lane || selection_shows(timeline->selection, node))
        flows_add(&timeline->flows, FLOW_LAUNCH, launch_call_draw(gpu, node), ends.first);
    waits_add(&gpu->waits, &timeline->flows, query_integer(row, COLUMN_FIRST_EXECUTION), ends.first,
              ends.last);
}

/* In launch order, which on one stream is the order of time. */
static void work_write(struct gpu *gpu)
{
    bool has_eager = query_next(&gpu->eager);
    bool has_launch = query_next(&gpu->launches);
    while ((has_eager || has_launch) && timeline_is_writable(gpu->timeline)) {
        int64_t eager_id = has_eager ? query_integer(&gpu->eager, COLUMN_ID) : INT64_MAX;
        int64_t launch_id =
            has_launch ? query_integer(&gpu->launches, COLUMN_FIRST_EXECUTION) : INT64_MAX;
        if (has_launch && launch_id <= eager_id) {
            launch_write(gpu);
            has_launch = query_next(&gpu->launches);
        } else {
            eager_write(gpu);
            has_eager = query_next(&gpu->eager);
        }
        progress_update(&gpu->progress, launch_id < eager_id ? launch_id : eager_id);
    }
}

bool gpu_write(struct timeline *timeline, struct error *err)
{
    const struct trace *trace = timeline->trace;
    const struct time_window *window = &timeline->window;
    struct gpu *gpu = memory_array(1, sizeof *gpu);
    gpu->timeline = timeline;
    gpu->eager =
        query_begin_range(timeline->trace, export_perfetto_sql_eager_sql, window->executions);
    gpu->launches =
        query_begin_range(timeline->trace, export_perfetto_sql_launches_sql, window->launches);
    gpu->replayed = query_begin(trace, export_perfetto_sql_replayed_sql);
    gpu->parent_run = query_begin(trace, "SELECT parent_run_id FROM scope_runs WHERE id = ?");
    gpu->progress = progress_begin(
        "writing GPU work", timeline_last_id(timeline, "executions", window->executions, err));

    if (waits_begin(&gpu->waits, trace, window->executions, err))
        work_write(gpu);

    progress_end(&gpu->progress);
    waits_end(&gpu->waits, err);
    query_end(&gpu->eager, err);
    query_end(&gpu->launches, err);
    query_end(&gpu->replayed, err);
    query_end(&gpu->parent_run, err);
    free(gpu);
    return !error_is_set(err);
}
