#include "builder/launches/eager.h"

#include "builder/launches/allocations.h"
#include "builder/symbols/call_sites.h"
#include "builder/launches/correlator.h"
#include "builder/symbols/functions.h"
#include "model/node.h"
#include "builder/launches/stream_order.h"
#include "builder/scopes/scope_tree.h"
#include "builder/scopes/scopes.h"
#include "builder/scopes/eager_nodes.h"

static void count_run(struct model *model, struct node *node, uint64_t bytes)
{
    node_add_tally(model, node, &(struct tally){1, .bytes = clamp_to_signed(bytes)});
}

/* Copies within the host are made by the CPU, and leave no record. */
static bool gives_record(const struct operation *operation)
{
    return operation->variant != VARIANT_HOST_TO_HOST;
}

void eager_launch(struct model *model, struct thread *thread, const struct event *event)
{
    const struct operation *operation = &event->work.operation;
    struct run *run = scopes_current(model, thread);
    struct stream *stream = stream_find(model, thread, event->work.stream);
    struct function *function = function_launched(model, event_text(event), event->work.function);
    struct node *node = site_for_work(model, run, operation, function, stream->device);
    calls_note_run(model, thread, node);
    count_run(model, node, operation->bytes);

    struct flight *flight =
        flights_add(model, event->work.correlation, node, gives_record(operation), NULL);
    flight->execution_id = ++model->ids.execution;
    flight->scope_run_id = run_id(model, run);
    flight->bytes = clamp_to_signed(operation->bytes);
    flight->stream_serial = stream->serial;
    order_launch(model, thread, stream, node, flight->expected ? flight->execution_id : 0, UNKNOWN);
    if (event->work.blocks_host)
        order_block_host(model, thread, stream);
}

void eager_host_call(struct model *model, struct thread *thread, const struct event *event)
{
    struct operation operation = event->call.operation;
    if (operation.kind == NODE_ALLOC)
        allocations_add(model, event);
    if (operation.kind == NODE_FREE)
        operation = allocations_remove(model, event);
    if (!model->is_recording)
        return;

    struct run *run = scopes_current(model, thread);
    struct node *node = site_for_work(model, run, &operation, NULL, event->call.stream.device);
    int64_t duration_ns = event->time_ns - event->call.start_ns;
    calls_note_run(model, thread, node);
    count_run(model, node, operation.bytes);
    node_add_host_time(model, node, duration_ns);
    struct host_call_row row = {
        .id = ++model->ids.host_call,
        .node_id = node->id,
        .scope_run_id = run_id(model, run),
        .start_ns = model->now_ns - duration_ns,
        .duration_ns = duration_ns,
        .bytes = operation.bytes ? clamp_to_signed(operation.bytes) : UNKNOWN,
        .next_execution_id = model->ids.execution + 1,
    };
    APPEND(model->changes.host_calls) = row;

    if (operation.kind == NODE_SYNC)
        order_sync(model, thread, node, event);
    else if (event->call.is_stream_ordered)
        order_launch(model, thread, stream_find(model, thread, event->call.stream), node, 0,
                     UNKNOWN);
}

static void add_reported(struct model *model, struct run *run, struct node *node,
                         const struct event *event)
{
    struct execution_row row = {
        .id = ++model->ids.execution,
        .node_id = node->id,
        .launch_id = UNKNOWN,
        .scope_run_id = run_id(model, run),
        .start_ns = UNKNOWN,
        .duration_ns = clamp_to_signed(event->report.duration_ns),
        .stream_id = UNKNOWN,
        .bytes = UNKNOWN,
    };
    APPEND(model->changes.executions) = row;
    count_run(model, node, 0);
    node_add_execution(model, node, row.duration_ns);
}

void eager_report_kernel(struct model *model, struct thread *thread, const struct event *event)
{
    struct run *run = scopes_current(model, thread);
    struct function *function = function_find(model, event_text(event), event->report.ptx_hash, 0);
    struct operation operation = {NODE_KERNEL, VARIANT_REPORTED, .shape = event->report.shape};
    struct node *node = site_for_work(model, run, &operation, function, -1);
    calls_note_run(model, thread, node);
    add_reported(model, run, node, event);
}

/* The time goes to a node under the brick, as only work has executions. */
void eager_report_brick(struct model *model, struct thread *thread, const struct event *event)
{
    struct run *parent = scopes_current(model, thread);
    struct node *scope =
        scope_for_range(model, run_scope(parent), NULL, event_text(event), NODE_BRICK);
    struct run *run =
        scope ? run_open(model, thread, parent, scope, event->report.elements) : run_hold(parent);
    if (scope)
        run->row.start_ns = UNKNOWN;
    struct operation operation = {NODE_OTHER, VARIANT_REPORTED};
    add_reported(model, run, site_for_work(model, run, &operation, NULL, -1), event);
    run_release(run);
}
