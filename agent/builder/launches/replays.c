#include "builder/launches/replays.h"

#include "queue/queue.h"
#include "builder/symbols/call_sites.h"
#include "model/devices.h"
#include "builder/launches/executions.h"
#include "builder/launches/correlator.h"
#include "builder/symbols/functions.h"
#include "builder/launches/conditionals.h"
#include "model/node.h"
#include "builder/launches/stream_order.h"
#include "builder/scopes/scopes.h"
#include "builder/scopes/eager_nodes.h"

/* Ids set aside, to keep launch order, where the number of executions cannot be foreseen. */
enum {
    UNBOUNDED_IDS = 1 << 20
};

static void mark_changed(struct model *model, struct replay *replay)
{
    if (replay->is_changed)
        return;
    replay->is_changed = true;
    DL_APPEND2(model->changed_replays, replay, changed_prev, changed_next);
}

static bool is_current(const struct model *model, const struct replay *replay)
{
    return replay->flight->epoch == model->epoch;
}

static void queue_row(struct model *model, struct replay *replay)
{
    if (!replay->is_changed)
        return;
    replay->is_changed = false;
    DL_DELETE2(model->changed_replays, replay, changed_prev, changed_next);
    if (is_current(model, replay))
        APPEND(model->changes.launches) = replay->row;
}

void replays_queue_rows(struct model *model)
{
    while (model->changed_replays)
        queue_row(model, model->changed_replays);
}

struct forecast {
    uint32_t sure_records;
    int64_t ids;
};

static struct forecast forecast_of(const struct executable *executable, enum launch_detail detail)
{
    if (detail != DETAIL_NODES)
        return (struct forecast){detail == DETAIL_WHOLE, 1};
    if (!executable)
        return (struct forecast){0, UNBOUNDED_IDS};

    const struct plan *plan = executable->plan;
    struct forecast forecast = {0};
    for (uint32_t i = 0; i < plan->slot_count; i++) {
        const struct slot *slot = &plan->slots[i];
        bool is_measured = slot_is_measured(slot);
        forecast.ids += is_measured;
        forecast.sure_records += is_measured && !slot->is_conditional;
    }
    forecast.ids += plan->has_loop ? UNBOUNDED_IDS : !forecast.ids;
    return forecast;
}

static void note_detail(struct model *model, const struct replay *replay)
{
    if (!replay->executable)
        model_diagnose(model, DIAGNOSTIC_GRAPH_UNKNOWN, 1,
                       scope_path(replay->flight->node->parent));
    if (replay->row.detail == DETAIL_COUNTED)
        model_diagnose(model, DIAGNOSTIC_SAMPLED, 1, "");
    if (replay->row.detail == DETAIL_WHOLE)
        model_diagnose(model, DIAGNOSTIC_WHOLE_GRAPHS, 1, "");
}

void replays_launch(struct model *model, struct thread *thread, const struct event *event)
{
    struct run *run = scopes_current(model, thread);
    struct stream *stream = stream_find(model, thread, event->replay.stream);
    struct executable *executable = executable_hold(model, event->replay.executable);
    struct graph *graph = executable ? executable->version : NULL;
    struct node *node = site_for_replay(model, run, graph, stream->device);
    calls_note_run(model, thread, node);
    struct forecast forecast = forecast_of(executable, event->replay.detail);
    struct flight *flight =
        flights_add(model, event->replay.correlation, node, forecast.sure_records, executable);

    struct replay *replay = flight->replay = memory_new(sizeof *replay);
    *replay = (struct replay){
        .row = {.id = ++model->ids.launch,
                .node_id = node->id,
                .graph_id = graph ? graph->id : UNKNOWN,
                .scope_run_id = run_id(model, run),
                .host_ns = event->replay.start_ns - model->origin.start_ns,
                .start_ns = UNKNOWN,
                .duration_ns = UNKNOWN,
                .detail = event->replay.detail,
                .stream_id = UNKNOWN,
                .first_execution_id = model->ids.execution + 1,
                .last_execution_id = model->ids.execution + forecast.ids},
        .executable = executable,
        .graph = graph,
        .summed_ns = UNKNOWN,
        .anchor = {UNKNOWN, UNKNOWN},
        .reserved_ids = forecast.ids,
        .flight = flight,
    };
    model->ids.execution += forecast.ids;
    mark_changed(model, replay);
    note_detail(model, replay);

    node_count_runs(model, node, 1);
    node_add_host_time(model, node, event->time_ns - event->replay.start_ns);
    if (graph)
        version_count_replay(model, graph, executable->plan, event->replay.detail);
    loops_add_replay(replay);
    order_launch(model, thread, stream, node, replay->row.first_execution_id, replay->row.id);
}

static int64_t next_execution_id(struct model *model, struct replay *replay)
{
    if (replay->used_ids < replay->reserved_ids)
        return replay->row.first_execution_id + replay->used_ids++;
    mark_changed(model, replay);
    return replay->row.last_execution_id = ++model->ids.execution;
}

static struct interval widened(struct interval span, const struct record *record)
{
    if (span.start_ns == UNKNOWN || record->start_ns < span.start_ns)
        span.start_ns = record->start_ns;
    if (record->end_ns > span.end_ns)
        span.end_ns = record->end_ns;
    return span;
}

static void extend_row(struct model *model, struct replay *replay, const struct record *record)
{
    struct launch_row *row = &replay->row;
    struct interval span = {UNKNOWN, UNKNOWN};
    if (row->start_ns != UNKNOWN)
        span = (struct interval){row->start_ns, row->start_ns + row->duration_ns};
    span = widened(span, record);
    row->start_ns = span.start_ns;
    row->duration_ns = span.end_ns - span.start_ns;
    mark_changed(model, replay);
}

static void take_whole(struct model *model, struct replay *replay, const struct record *record)
{
    struct node *node = replay->flight->node;
    if (!record->is_timed) {
        model_diagnose(model, DIAGNOSTIC_WORK_UNTIMED, 1, scope_path(node->parent));
        return;
    }
    struct lane *lane = lane_of(model, record);
    replay->row.stream_id = lane->id;
    extend_row(model, replay, record);
    node_add_execution(model, node, record->end_ns - record->start_ns);
    device_add_busy(model, lane->device, (struct interval){record->start_ns, record->end_ns});
}

/* A record that names another kernel than its node would put time in the wrong place. */
static bool fits_node(struct model *model, struct node *node, const struct record *record)
{
    if (node->operation.kind != NODE_KERNEL || !record->symbol ||
        record->symbol == node->checked_symbol)
        return true;
    if (!node->function) { /* the driver would not tell */
        node->function = function_launched(model, record->symbol, 0);
        node_touch_row(model, node);
    } else if (strncmp(node->function->symbol, record->symbol, MAX_NAME_BYTES) != 0) {
        model_diagnose(model, DIAGNOSTIC_NODE_MISMATCH, 1, node->graph->name);
        return false;
    }
    node->checked_symbol = record->symbol;
    return true;
}

/* The time of a graph's node is also its graph_launch's, whereas graph 0 counts its own. */
static void add_to_launch(struct model *model, struct replay *replay, const struct record *record)
{
    struct node *node = replay->flight->node;
    int64_t duration_ns = record->end_ns - record->start_ns;
    if (replay->summed_ns == UNKNOWN)
        sum_add(&node->stats.timed_count, 1);
    sum_add(&replay->summed_ns, duration_ns);
    node_add_total(model, node, duration_ns);
}

/* After an update, some records go on describing the work that the executable was instantiated
 * with: the size of a small copy, and all of a conditional's body. Their times are right. The
 * record of a copy that ran as a kernel has no size at all. */
static struct record without_stale_facts(const struct node *node, const struct record *record,
                                         bool is_conditional)
{
    struct record fresh = *record;
    fresh.operation.bytes = node->operation.bytes;
    if (is_conditional && !(record->symbol && node->function &&
                            strcmp(record->symbol, node->function->symbol) == 0)) {
        fresh.operation.kind = NODE_OTHER;
        fresh.symbol = NULL;
    }
    return fresh;
}

bool replay_take_record(struct model *model, struct replay *replay, const struct record *record)
{
    bool is_whole = record->operation.kind == NODE_GRAPH_LAUNCH;
    if (is_whole && replay->row.detail == DETAIL_WHOLE)
        take_whole(model, replay, record);
    if (is_whole || replay->row.detail != DETAIL_NODES)
        return is_whole; /* the device may go on tracing a replay that is only counted */

    const struct executable *executable = replay->executable;
    uint32_t slot = executable ? executable_slot(executable, record->graph_node) : NO_INDEX;
    bool is_sure = slot != NO_INDEX && !executable->plan->slots[slot].is_conditional;
    struct node *node = slot != NO_INDEX && replay->graph ? replay->graph->slots[slot] : NULL;
    struct execution_row row = {next_execution_id(model, replay), .launch_id = replay->row.id,
                                .scope_run_id = UNKNOWN};
    if (record->is_timed)
        extend_row(model, replay, record);
    if (record->is_timed && is_sure)
        replay->anchor = widened(replay->anchor, record);

    struct record fresh;
    if (node && (executable->has_changed || record->operation.kind != node->operation.kind)) {
        fresh = without_stale_facts(node, record, !is_sure);
        record = &fresh;
    }
    if (node && fits_node(model, node, record)) {
        if (!is_sure)
            execution_count(model, node, record);
        execution_add(model, node, record, row);
        if (record->is_timed)
            add_to_launch(model, replay, record);
    } else if (slot != NO_INDEX && !node) {
        node = site_for_overflow(model, replay->flight->node->parent);
        execution_count(model, node, record);
        execution_add(model, node, record, row);
    } else {
        execution_add_unplaced(model, record, row.launch_id, row.id);
    }
    return is_sure;
}

static void sum_up(struct model *model, struct replay *replay)
{
    if (replay->is_summed_up || replay->summed_ns == UNKNOWN || !is_current(model, replay))
        return;
    replay->is_summed_up = true;
    node_add_extreme(replay->flight->node, replay->summed_ns);
    node_touch(model, replay->flight->node);
}

void replay_settle(struct model *model, struct replay *replay)
{
    if (replay->executable && !replay->executable->plan->has_conditional)
        sum_up(model, replay);
}

void replay_retire(struct model *model, struct replay *replay)
{
    loops_remove_replay(replay);
    if (replay->flight->is_settled)
        sum_up(model, replay);
    queue_row(model, replay);
    executable_release(model, replay->executable);
}
