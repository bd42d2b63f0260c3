#include "builder/launches/replay_records.h"

#include "base/compare.h"
#include "builder/launches/executions.h"
#include "builder/scopes/eager_nodes.h"
#include "builder/symbols/kernel_identity.h"
#include "model/devices.h"
#include "model/node.h"

void replay_mark_changed(struct builder *builder, struct replay *replay)
{
    if (replay->is_changed)
        return;
    replay->is_changed = true;
    DL_APPEND2(builder->changed_replays, replay, changed_prev, changed_next);
}

static bool is_current(const struct model *model, const struct replay *replay)
{
    return replay->pending->epoch == model->epoch;
}

static void queue_row(struct builder *builder, struct replay *replay)
{
    if (!replay->is_changed)
        return;
    replay->is_changed = false;
    DL_DELETE2(builder->changed_replays, replay, changed_prev, changed_next);
    if (is_current(builder->model, replay))
        APPEND(builder->oom, builder->model->changes.launches) = replay->row;
}

void replays_queue_rows(struct builder *builder)
{
    while (builder->changed_replays)
        queue_row(builder, builder->changed_replays);
}

static int64_t next_execution_id(struct builder *builder, struct replay *replay)
{
    if (replay->used_ids < replay->reserved_ids)
        return replay->row.first_execution_id + replay->used_ids++;
    replay_mark_changed(builder, replay);
    return replay->row.last_execution_id = ++builder->model->ids.execution;
}

static struct interval widened(struct interval span, const struct record *record)
{
    if (span.start_ns == UNKNOWN || record->start_ns < span.start_ns)
        span.start_ns = record->start_ns;
    if (record->end_ns > span.end_ns)
        span.end_ns = record->end_ns;
    return span;
}

static void extend_row(struct builder *builder, struct replay *replay, const struct record *record)
{
    struct launch_row *row = &replay->row;
    struct interval span = {UNKNOWN, UNKNOWN};
    if (row->start_ns != UNKNOWN)
        span = (struct interval){row->start_ns, row->start_ns + row->duration_ns};
    span = widened(span, record);
    replay->stream = record->stream;
    row->start_ns = span.start_ns;
    row->duration_ns = span.end_ns - span.start_ns;
    replay_mark_changed(builder, replay);
}

/* Adds time to the graph_launch node, so that graph 0's totals include replays. */
static void add_to_launch(struct model *model, struct replay *replay, int64_t duration_ns)
{
    struct node *node = replay->pending->node;
    if (replay->summed_ns == UNKNOWN)
        sum_add(&node->stats.timed_count, 1);
    sum_add(&replay->summed_ns, duration_ns);
    node_add_total(model, node, duration_ns);
}

/* The record is of the whole replay, or of a graph that it launched. */
static void take_whole(struct builder *builder, struct replay *replay, const struct record *record)
{
    struct model *model = builder->model;
    struct node *node = replay->pending->node;
    if (!record->is_timed) {
        model_diagnose(model, DIAGNOSTIC_WORK_UNTIMED, 1, scope_path(node->parent));
        return;
    }
    struct activity_stream *activity_stream = activity_stream_of(model, record);
    replay->row.stream_id = activity_stream->id;
    int64_t before_ns = replay->row.start_ns == UNKNOWN ? 0 : replay->row.duration_ns;
    extend_row(builder, replay, record);
    add_to_launch(model, replay, replay->row.duration_ns - before_ns);
    sum_add(&node->stats.self_ns, replay->row.duration_ns - before_ns);
    device_add_busy(model, activity_stream->device,
                    (struct interval){record->start_ns, record->end_ns});
}

/* A record that names another kernel than its node would put time in the wrong place. */
static bool fits_node(struct builder *builder, struct node *node, const struct record *record)
{
    if (node->operation.kind != NODE_KERNEL || !record->symbol ||
        record->symbol == node->checked_symbol)
        return true;
    if (!node->function) { /* the driver gave no name for it */
        node->function = kernel_identity_resolve(builder, record->symbol, 0);
        node_touch_row(builder->model, node);
    } else if (strncmp(node->function->symbol, record->symbol, MAX_NAME_BYTES) != 0) {
        model_diagnose(builder->model, DIAGNOSTIC_NODE_MISMATCH, 1, node->graph->name);
        return false;
    }
    node->checked_symbol = record->symbol;
    return true;
}

void replay_keep_sizes(struct oom_guard *oom, struct replay *replay)
{
    const struct resolved_graph *resolved = replay->exec->resolved;
    for (uint32_t i = 0; i < resolved->node_count; i++)
        if (resolved->nodes[i].operation.bytes != replay->graph->nodes[i]->operation.bytes)
            APPEND(oom, replay->sizes) =
                (struct replay_size){i, resolved->nodes[i].operation.bytes};
}

DEFINE_COMPARATOR(compare_sizes, struct replay_size, index)

static uint64_t launched_bytes(const struct replay *replay, uint32_t index)
{
    const struct replay_size *size =
        replay->sizes.count ? bsearch(&(struct replay_size){index}, replay->sizes.items,
                                      replay->sizes.count, sizeof *size, compare_sizes)
                            : NULL;
    return size ? size->bytes : replay->graph->nodes[index]->operation.bytes;
}

/* After an update, some records go on describing the work that the graph exec was instantiated
 * with: the size of a small copy, and all of a conditional's body. Their times are right. The
 * record of a copy that ran as a kernel has no size at all. */
static struct record without_stale_facts(const struct node *node, const struct record *record,
                                         uint64_t bytes, bool is_conditional)
{
    struct record fresh = *record;
    fresh.operation.bytes = bytes;
    if (is_conditional && !(record->symbol && node->function &&
                            strcmp(record->symbol, node->function->symbol) == 0)) {
        fresh.operation.kind = NODE_OTHER;
        fresh.symbol = NULL;
    }
    return fresh;
}

static void remove_awaited_copy(struct replay *replay, uint32_t node_index)
{
    uint32_t *awaited = replay->awaited_copies.items;
    for (size_t i = replay->awaited_copies.count; i-- > 0;) {
        if (awaited[i] == node_index) {
            size_t later_count = --replay->awaited_copies.count - i;
            memmove(&awaited[i], &awaited[i + 1], later_count * sizeof *awaited);
            return;
        }
    }
}

bool replay_take_record(struct builder *builder, struct replay *replay, const struct record *record)
{
    struct model *model = builder->model;
    bool is_whole = record->operation.kind == NODE_GRAPH_LAUNCH;
    if (is_whole && replay->row.detail == DETAIL_WHOLE)
        take_whole(builder, replay, record);
    if (is_whole || replay->row.detail == DETAIL_WHOLE)
        return is_whole;

    const struct graph_exec *exec = replay->exec;
    uint32_t index = exec ? graph_exec_node_index(exec, record->graph_node) : NO_INDEX;
    bool is_unconditional = index != NO_INDEX && !exec->resolved->nodes[index].is_conditional;
    if (record->is_timed && is_unconditional)
        replay->unconditional_span = widened(replay->unconditional_span, record);
    if (replay_discards_records(replay))
        return is_unconditional;
    if (is_unconditional && exec->resolved->nodes[index].operation.kind == NODE_MEMCPY)
        remove_awaited_copy(replay, index);

    struct node *node = index != NO_INDEX && replay->graph ? replay->graph->nodes[index] : NULL;
    struct execution_row row = {next_execution_id(builder, replay), .launch_id = replay->row.id,
                                .scope_run_id = UNKNOWN};
    if (record->is_timed)
        extend_row(builder, replay, record);
    else if (node)
        APPEND(builder->oom, replay->untimed_nodes) = index;

    struct record fresh;
    if (node && (exec->has_changed || record->operation.kind != node->operation.kind)) {
        fresh = without_stale_facts(node, record, launched_bytes(replay, index), !is_unconditional);
        record = &fresh;
    }
    if (node && fits_node(builder, node, record)) {
        if (!is_unconditional)
            execution_count(model, node, record);
        execution_add(model, node, record, row, UNKNOWN);
        if (record->is_timed)
            add_to_launch(model, replay, record->end_ns - record->start_ns);
    } else if (index != NO_INDEX && !node) {
        node = eager_node_for_overflow(builder, replay->pending->node->parent);
        execution_count(model, node, record);
        execution_add(model, node, record, row, UNKNOWN);
    } else {
        execution_add_unplaced(builder, record, row.launch_id, row.id);
    }
    return is_unconditional;
}

void replay_add_untimed(struct builder *builder, struct replay *replay, uint32_t index)
{
    struct execution_row row = {next_execution_id(builder, replay), .launch_id = replay->row.id,
                                .scope_run_id = UNKNOWN};
    execution_add_unrecorded(builder->model, replay->graph->nodes[index],
                             clamp_to_signed(launched_bytes(replay, index)), row);
}

void replay_take_device_launch(struct builder *builder, struct replay *replay, struct graph *graph,
                               const struct record *record)
{
    struct model *model = builder->model;
    struct record own = *record;
    own.stream = replay->stream;
    if (replay->row.detail == DETAIL_WHOLE) {
        take_whole(builder, replay, &own);
        return;
    }
    extend_row(builder, replay, &own);
    struct node *node = eager_node_for_device_launch(builder, replay->pending->node, graph);
    execution_count(model, node, &own);
    execution_add(model, node, &own,
                  (struct execution_row){next_execution_id(builder, replay),
                                         .launch_id = replay->row.id, .scope_run_id = UNKNOWN},
                  UNKNOWN);
}

static void sum_up(struct model *model, struct replay *replay)
{
    if (replay->is_summed_up || replay->summed_ns == UNKNOWN || !is_current(model, replay))
        return;
    replay->is_summed_up = true;
    node_add_extreme(replay->pending->node, replay->summed_ns);
    node_touch(model, replay->pending->node);
}

void replay_complete(struct model *model, struct replay *replay)
{
    bool may_grow =
        replay->launcher_prev || (replay->row.detail != DETAIL_WHOLE &&
                                  (!replay->exec || replay->exec->resolved->has_conditional));
    if (!may_grow)
        sum_up(model, replay);
}

void replay_retire(struct builder *builder, struct replay *replay)
{
    if (replay->pending->is_complete)
        sum_up(builder->model, replay);
    queue_row(builder, replay);
    graph_exec_release(builder, replay->exec);
    free(replay->sizes.items);
    free(replay->untimed_nodes.items);
    free(replay->awaited_copies.items);
}
