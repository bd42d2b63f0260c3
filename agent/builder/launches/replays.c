#include "builder/launches/replays.h"

#include "builder/launches/conditionals.h"
#include "builder/launches/correlator.h"
#include "builder/launches/device_launches.h"
#include "builder/launches/inferred_graphs.h"
#include "builder/launches/missing_copies.h"
#include "builder/launches/replay_records.h"
#include "builder/launches/stream_order.h"
#include "builder/scopes/eager_nodes.h"
#include "builder/scopes/scopes.h"
#include "builder/symbols/call_sites.h"
#include "model/node.h"

/* A replay reserves its execution ids at the launch, so that ids follow launch order. It reserves
 * this many if its number of executions is unknown. */
enum {
    UNBOUNDED_IDS = 1 << 20
};

struct expected_records {
    uint32_t unconditional_count;
    int64_t ids;
};

static struct expected_records expected_records_of(const struct graph_exec *exec,
                                                   enum launch_detail detail)
{
    if (detail != DETAIL_NODES)
        return (struct expected_records){detail == DETAIL_WHOLE, 1};
    if (!exec)
        return (struct expected_records){0, UNBOUNDED_IDS};

    const struct resolved_graph *resolved = exec->resolved;
    struct expected_records expected = {0};
    for (uint32_t i = 0; i < resolved->node_count; i++) {
        const struct exec_node *exec_node = &resolved->nodes[i];
        bool is_measured = exec_node_is_measured(exec_node);
        expected.ids += is_measured;
        expected.unconditional_count += is_measured && !exec_node->is_conditional;
    }
    expected.ids += resolved->has_loop ? UNBOUNDED_IDS : !expected.ids;
    return expected;
}

static void note_detail(struct model *model, const struct replay *replay)
{
    if (!replay->exec)
        model_diagnose(model, DIAGNOSTIC_GRAPH_UNKNOWN, 1,
                       scope_path(replay->pending->node->parent));
    if (replay->row.detail == DETAIL_COUNTED)
        model_diagnose(model, DIAGNOSTIC_SAMPLED, 1, "");
    if (replay->row.detail == DETAIL_WHOLE)
        model_diagnose(model, DIAGNOSTIC_WHOLE_GRAPHS, 1, "");
}

/* Records that will be discarded are awaited too, or they would seem to belong to no launch. */
static uint32_t awaited_record_count(const struct graph_exec *exec, const struct event *event)
{
    enum launch_detail detail =
        event->replay.has_node_records ? DETAIL_NODES : event->replay.detail;
    return expected_records_of(exec, detail).unconditional_count;
}

/* It has no node and no row, and is kept only to claim its records. */
static void launch_in_pause(struct builder *builder, const struct event *event)
{
    struct graph_exec *exec = graph_exec_hold(builder, event->replay.exec);
    struct pending_launch *pending = correlator_add_launch(
        builder, event->replay.correlation_id, NULL, awaited_record_count(exec, event), exec);
    pending->replay = alloc_zeroed(builder->oom, sizeof *pending->replay);
    *pending->replay = (struct replay){
        .row = {.host_ns = event->replay.start_ns - builder->model->start.start_ns,
                .detail = DETAIL_NONE},
        .exec = exec,
        .summed_ns = UNKNOWN,
        .unconditional_span = {UNKNOWN, UNKNOWN},
        .pending = pending,
    };
    conditionals_add_replay(builder->model, pending->replay);
}

void replays_launch(struct builder *builder, struct thread *thread, const struct event *event)
{
    if (event->replay.detail == DETAIL_NONE) {
        launch_in_pause(builder, event);
        return;
    }
    builder->has_work = true;
    struct model *model = builder->model;
    struct scope_run *run = scopes_current(builder, thread);
    struct stream *stream = stream_find(builder, thread, event->replay.stream);
    inferred_graphs_settle(builder, run_scope(run), event);
    struct graph_exec *exec = graph_exec_hold(builder, event->replay.exec);
    struct graph *graph = exec ? exec->version : NULL;
    struct node *node = eager_node_for_replay(builder, run, graph, stream->device,
                                              call_site_of_event(thread, event->replay.site));
    call_sites_note_run(builder, thread, node);
    struct expected_records expected = expected_records_of(exec, event->replay.detail);
    unsigned launches = device_launches_of_exec(builder, exec);
    bool launches_timed_graphs = (launches & LAUNCHES_GRAPHS) && device_launches_are_timed(builder);
    if (launches_timed_graphs && event->replay.detail == DETAIL_NODES)
        expected.ids += UNBOUNDED_IDS;
    struct pending_launch *pending = correlator_add_launch(
        builder, event->replay.correlation_id, node, awaited_record_count(exec, event), exec);

    struct replay *replay = pending->replay = alloc_zeroed(builder->oom, sizeof *replay);
    *replay = (struct replay){
        .row = {.id = ++model->ids.launch,
                .node_id = node->id,
                .graph_id = graph ? graph->id : UNKNOWN,
                .scope_run_id = scope_run_id(model, run),
                .host_ns = event->replay.start_ns - model->start.start_ns,
                .start_ns = UNKNOWN,
                .duration_ns = UNKNOWN,
                .detail = event->replay.detail,
                .stream_id = UNKNOWN,
                .first_execution_id = model->ids.execution + 1,
                .last_execution_id = model->ids.execution + expected.ids,
                .call_ns = event->time_ns - event->replay.start_ns},
        .exec = exec,
        .graph = graph,
        .summed_ns = UNKNOWN,
        .unconditional_span = {UNKNOWN, UNKNOWN},
        .reserved_ids = expected.ids,
        .pending = pending,
    };
    pending->execution_id = replay->row.first_execution_id;
    pending->stream_serial = stream->serial;
    model->ids.execution += expected.ids;
    replay_mark_changed(builder, replay);
    note_detail(model, replay);

    node_count_runs(model, node, 1);
    node_add_host_time(model, node, replay->row.call_ns);
    if (graph)
        version_count_replay(model, graph, exec->resolved, event->replay.detail);
    if (graph && event->replay.detail == DETAIL_NODES)
        replay_keep_sizes(builder->oom, replay);
    if (exec && event->replay.detail == DETAIL_NODES)
        missing_copies_await(builder->oom, replay);
    conditionals_add_replay(model, replay);
    stream_order_replay(builder, thread, stream, replay,
                        replay->row.detail == DETAIL_NODES && !expected.unconditional_count);
    if (launches_timed_graphs)
        device_launches_add_launcher(builder, replay);
    else if ((launches & LAUNCHES_GRAPHS) || (launches && replay->row.detail == DETAIL_NODES))
        stream_order_launch_unseen(builder, thread, stream, run, VARIANT_DEVICE_WORK);
}
