#include "builder/launches/executions.h"

#include "model/devices.h"
#include "model/node.h"
#include "builder/scopes/eager_nodes.h"

/* The view takes a transfer's usual size from its node. */
static int64_t unusual_bytes(const struct node *node, int64_t bytes)
{
    return bytes && bytes != clamp_to_signed(node->operation.bytes) ? bytes : UNKNOWN;
}

void execution_add(struct model *model, struct node *node, const struct record *record,
                   struct execution_row row)
{
    struct lane *lane = lane_of(model, record);
    node_learn(model, node, record);
    row.node_id = node->id;
    row.stream_id = lane->id;
    row.bytes = unusual_bytes(node, clamp_to_signed(record->operation.bytes));
    row.start_ns = row.duration_ns = UNKNOWN;
    if (record->is_timed) {
        row.start_ns = record->start_ns;
        row.duration_ns = record->end_ns - record->start_ns;
        node_add_execution(model, node, row.duration_ns);
        device_add_busy(model, lane->device, (struct interval){record->start_ns, record->end_ns});
    } else {
        model_diagnose(model, DIAGNOSTIC_WORK_UNTIMED, 1, scope_path(node->parent));
    }
    if (node->stats.count < node->stats.timed_count) /* one launch gave several records */
        node->stats.count = node->stats.timed_count;
    APPEND(model->changes.executions) = row;
}

void execution_add_eager(struct model *model, struct flight *flight, const struct record *record)
{
    struct execution_row row = {
        .id = flight->received ? ++model->ids.execution : flight->execution_id,
        .launch_id = UNKNOWN,
        .scope_run_id = flight->scope_run_id,
    };
    lane_bind(model, lane_of(model, record), flight->stream_serial);
    execution_add(model, flight->node, record, row);
}

void execution_add_untimed(struct model *model, struct flight *flight)
{
    if (flight->has_row)
        return;
    flight->has_row = true;
    APPEND(model->changes.executions) = (struct execution_row){
        .id = flight->execution_id,
        .node_id = flight->node->id,
        .launch_id = UNKNOWN,
        .scope_run_id = flight->scope_run_id,
        .start_ns = UNKNOWN,
        .duration_ns = UNKNOWN,
        .stream_id = UNKNOWN,
        .bytes = unusual_bytes(flight->node, flight->bytes),
    };
}

void execution_count(struct model *model, struct node *node, const struct record *record)
{
    node_add_tally(model, node,
                   &(struct tally){1, .bytes = clamp_to_signed(record->operation.bytes)});
}

void execution_add_unplaced(struct model *model, const struct record *record, int64_t launch_id,
                            int64_t id)
{
    model_diagnose(model, DIAGNOSTIC_WORK_UNPLACED, 1, "");
    if (!kind_is_measured(record->operation.kind))
        return;
    struct node *node = site_for_unplaced(model, record);
    execution_count(model, node, record);
    execution_add(model, node, record,
                  (struct execution_row){id, .launch_id = launch_id, .scope_run_id = UNKNOWN});
}
