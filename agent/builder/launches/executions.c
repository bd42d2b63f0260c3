#include "builder/launches/executions.h"

#include "builder/counters/windows.h"
#include "builder/scopes/eager_nodes.h"
#include "model/devices.h"
#include "model/node.h"

/* A row stores a transfer's size only if it differs from the node's; the view fills in the rest. */
static int64_t bytes_if_different(const struct node *node, int64_t bytes)
{
    return bytes && bytes != clamp_to_signed(node->operation.bytes) ? bytes : UNKNOWN;
}

void execution_add(struct model *model, struct node *node, const struct record *record,
                   struct execution_row row, int64_t launched_ns)
{
    struct activity_stream *activity_stream = activity_stream_of(model, record);
    node_learn(model, node, record);
    row.node_id = node->id;
    row.stream_id = activity_stream->id;
    row.bytes = bytes_if_different(node, clamp_to_signed(record->operation.bytes));
    row.start_ns = row.duration_ns = row.lead_ticks = UNKNOWN;
    if (record->is_timed) {
        row.start_ns = record->start_ns;
        row.duration_ns = record->end_ns - record->start_ns;
        if (launched_ns != UNKNOWN)
            row.lead_ticks = (record->start_ns - launched_ns) / LEAD_TICK_NS;
        node_add_execution(model, node, row.duration_ns);
        struct interval time = {record->start_ns, record->end_ns};
        device_add_busy(model, activity_stream->device, time);
        counter_windows_add_run(model, activity_stream, node, time);
    } else {
        model_diagnose(model, DIAGNOSTIC_WORK_UNTIMED, 1, scope_path(node->parent));
    }
    if (node->stats.count < node->stats.timed_count) /* a graph's node gave several records */
        node->stats.count = node->stats.timed_count;
    APPEND(model->oom, model->changes.executions) = row;
}

void execution_add_unrecorded(struct model *model, const struct node *node, int64_t bytes,
                              struct execution_row row)
{
    row.node_id = node->id;
    row.bytes = bytes_if_different(node, bytes);
    row.start_ns = row.duration_ns = row.stream_id = row.lead_ticks = UNKNOWN;
    APPEND(model->oom, model->changes.executions) = row;
}

/* The node for a piece of a call, among those of `first`: each has one direction and one kind of
 * memory. */
static struct node *part_for(struct model *model, struct node *first, const struct operation *piece)
{
    struct node *part = first;
    while (part->is_measured &&
           (part->operation.variant != piece->variant || part->operation.memory != piece->memory)) {
        if (!part->next_part && !nodes_fit(model, 1))
            return part;
        if (!part->next_part) {
            part->next_part = node_new(model, first->graph, first->parent, piece, NULL);
            part->next_part->caller = first->caller;
        }
        part = part->next_part;
    }
    if (!part->is_measured)
        part->operation.bytes = piece->bytes;
    return part;
}

/* Counts a record as a run of its own. A batch was counted whole at its launch. */
static struct node *count_piece(struct model *model, struct pending_launch *pending,
                                const struct record *record)
{
    struct node *node = pending->node;
    if (!pending->received)
        node_add_counters(model, node, &(struct counters){-1, .bytes = -pending->bytes});
    if (node->operation.kind == NODE_MEMCPY && record->operation.kind == NODE_MEMCPY)
        node = part_for(model, node, &record->operation);
    execution_count(model, node, record);
    if (pending->received)
        model_count_edge(model, pending->last_node, node, EDGE_SEQUENCE);
    if (!node->varies && node->operation.bytes != record->operation.bytes) {
        node->varies = true;
        node_touch_row(model, node);
    }
    return node;
}

void execution_add_eager(struct model *model, struct pending_launch *pending,
                         const struct record *record)
{
    struct execution_row row = {
        .id = pending->received < pending->id_count ? pending->execution_id + pending->received
                                                    : ++model->ids.execution,
        .launch_id = UNKNOWN,
        .scope_run_id = pending->scope_run_id,
    };
    pending->last_node = pending->is_batch || pending->received
                             ? count_piece(model, pending, record)
                             : pending->node;
    activity_stream_bind(model, activity_stream_of(model, record), pending->stream_serial);
    execution_add(model, pending->last_node, record, row, pending->launched_ns);
}

void execution_add_untimed(struct model *model, struct pending_launch *pending)
{
    if (pending->has_row)
        return;
    pending->has_row = true;
    execution_add_unrecorded(model, pending->node, pending->bytes,
                             (struct execution_row){pending->execution_id, .launch_id = UNKNOWN,
                                                    .scope_run_id = pending->scope_run_id});
}

void execution_count(struct model *model, struct node *node, const struct record *record)
{
    node_add_counters(model, node,
                      &(struct counters){1, .bytes = clamp_to_signed(record->operation.bytes)});
}

void execution_add_unplaced(struct builder *builder, const struct record *record, int64_t launch_id,
                            int64_t id)
{
    model_diagnose(builder->model, DIAGNOSTIC_WORK_UNPLACED, 1, "");
    if (!node_kind_is_measured(record->operation.kind))
        return;
    struct node *node = eager_node_for_unplaced(builder, record);
    execution_count(builder->model, node, record);
    execution_add(builder->model, node, record,
                  (struct execution_row){id, .launch_id = launch_id, .scope_run_id = UNKNOWN},
                  UNKNOWN);
}
