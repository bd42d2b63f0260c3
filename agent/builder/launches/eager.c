#include "builder/launches/eager.h"

#include "builder/graphs/captures.h"
#include "builder/launches/allocations.h"
#include "builder/launches/correlator.h"
#include "builder/launches/device_launches.h"
#include "builder/launches/missing_copies.h"
#include "builder/launches/stream_order.h"
#include "builder/scopes/eager_nodes.h"
#include "builder/scopes/operator_calls.h"
#include "builder/scopes/scope_tree.h"
#include "builder/scopes/scopes.h"
#include "builder/symbols/call_sites.h"
#include "builder/symbols/functions.h"
#include "builder/symbols/kernel_identity.h"
#include "model/node.h"

enum {
    RECORDS_PER_COPY = 4
};

static void count_run(struct model *model, struct node *node, uint64_t bytes)
{
    node_add_counters(model, node, &(struct counters){1, .bytes = clamp_to_signed(bytes)});
}

/* Copies within the host are made by the CPU, and leave no record. */
static bool gives_record(const struct operation *operation)
{
    return operation->variant != VARIANT_HOST_TO_HOST;
}

/* A copy can give several records: one for each run of a batch that goes the same way, and one for
 * each leg between two devices. Their ids are reserved, so that they stay in launch order. */
static void reserve_ids(struct model *model, struct pending_launch *pending,
                        const struct event *event)
{
    pending->execution_id = model->ids.execution + 1;
    pending->id_count = 1;
    if (pending->may_be_peer_copy) {
        pending->is_batch = event->work.batch_size > 1;
        pending->id_count =
            RECORDS_PER_COPY * (pending->is_batch ? (int64_t)event->work.batch_size : 1);
    }
    model->ids.execution += pending->id_count;
}

void eager_launch(struct builder *builder, struct thread *thread, const struct event *event)
{
    struct model *model = builder->model;
    const struct operation *operation = &event->work.operation;
    struct scope_run *run = scopes_current(builder, thread);
    struct stream *stream = stream_find(builder, thread, event->work.stream);
    if (stream->capture && capture_is_recapture(builder, stream->capture))
        return;
    struct function *function =
        kernel_identity_resolve(builder, event->work.symbol, event->work.function);
    struct operator_call *call = function ? operator_call_current(builder, thread, run) : NULL;
    struct node *node = eager_node_for_work(builder, run, operation, function, stream->device,
                                            call_site_of_event(thread, event->work.site), call);
    operator_call_add_eager(builder, call, node);
    call_sites_note_run(builder, thread, node);
    count_run(model, node, operation->bytes);

    struct pending_launch *pending = correlator_add_launch(builder, event->work.correlation_id,
                                                           node, gives_record(operation), NULL);
    pending->may_be_peer_copy = operation_may_be_peer_copy(operation);
    reserve_ids(model, pending, event);
    pending->scope_run_id = scope_run_id(model, run);
    pending->bytes = clamp_to_signed(operation->bytes);
    pending->stream_serial = stream->serial;
    stream_order_launch(builder, thread, stream, node,
                        pending->expected ? pending->execution_id : 0, UNKNOWN);
    if (event->work.blocks_host)
        stream_order_block_host(model, thread, stream);
    if (builder->device_launches.kernels && device_launches_of(builder, function))
        stream_order_launch_unseen(builder, thread, stream, run, VARIANT_DEVICE_WORK);
}

void eager_host_call(struct builder *builder, struct thread *thread, const struct event *event)
{
    struct model *model = builder->model;
    struct operation operation = event->call.operation;
    struct stream *stream = event->call.is_stream_ordered && operation.kind != NODE_SYNC
                                ? stream_find(builder, thread, event->call.stream)
                                : NULL;
    if (stream && capture_is_recapture(builder, stream->capture))
        return;
    if (operation.kind == NODE_ALLOC)
        allocations_add(builder, event);
    if (operation.kind == NODE_FREE)
        operation = allocations_remove(builder, event);
    if (!builder->is_recording)
        return;

    struct scope_run *run = scopes_current(builder, thread);
    if (stream && operation.kind == NODE_OTHER) {
        stream_order_launch_unseen(builder, thread, stream, run, operation.variant);
        return;
    }
    struct node *node =
        eager_node_for_work(builder, run, &operation, NULL, event->call.stream.device,
                            call_site_of_event(thread, event->call.site), NULL);
    int64_t duration_ns = event->time_ns - event->call.start_ns;
    call_sites_note_run(builder, thread, node);
    count_run(model, node, operation.bytes);
    node_add_host_time(model, node, duration_ns);
    struct host_call_row row = {
        .id = ++model->ids.host_call,
        .node_id = node->id,
        .scope_run_id = scope_run_id(model, run),
        .start_ns = model->now_ns - duration_ns,
        .duration_ns = duration_ns,
        .bytes = operation.bytes ? clamp_to_signed(operation.bytes) : UNKNOWN,
        .next_execution_id = model->ids.execution + 1,
    };
    APPEND(builder->oom, model->changes.host_calls) = row;

    if (operation.kind == NODE_SYNC)
        stream_order_sync(builder, thread, node, event);
    else if (stream)
        stream_order_launch(builder, thread, stream, node, 0, UNKNOWN);
}

static void add_reported(struct model *model, struct scope_run *run, struct node *node,
                         const struct event *event)
{
    struct execution_row row = {
        .id = ++model->ids.execution,
        .node_id = node->id,
        .launch_id = UNKNOWN,
        .scope_run_id = scope_run_id(model, run),
        .start_ns = UNKNOWN,
        .duration_ns = clamp_to_signed(event->report.duration_ns),
        .stream_id = UNKNOWN,
        .bytes = UNKNOWN,
        .lead_ticks = UNKNOWN,
    };
    APPEND(model->oom, model->changes.executions) = row;
    count_run(model, node, 0);
    node_add_execution(model, node, row.duration_ns);
}

void eager_report_kernel(struct builder *builder, struct thread *thread, const struct event *event)
{
    struct scope_run *run = scopes_current(builder, thread);
    struct function *function =
        function_find(builder, event_text(event), event->report.ptx_hash, 0);
    struct operation operation = {NODE_KERNEL, VARIANT_REPORTED, .shape = event->report.shape};
    struct operator_call *call = operator_call_current(builder, thread, run);
    struct node *node = eager_node_for_work(builder, run, &operation, function, -1,
                                            call_site_of_event(thread, event->report.site), call);
    operator_call_add_eager(builder, call, node);
    call_sites_note_run(builder, thread, node);
    add_reported(builder->model, run, node, event);
}

/* The time goes to a node under the brick, as only work has executions. */
void eager_report_brick(struct builder *builder, struct thread *thread, const struct event *event)
{
    struct scope_run *parent = scopes_current(builder, thread);
    struct node *scope =
        scope_for_range(builder, run_scope(parent), NULL, event_text(event), NODE_BRICK);
    struct scope_run *run =
        scope ? scope_run_open(builder->model, thread, parent, scope, event->report.elements)
              : scope_run_hold(parent);
    if (scope)
        run->row.start_ns = UNKNOWN;
    struct operation operation = {NODE_OTHER, VARIANT_REPORTED};
    add_reported(builder->model, run,
                 eager_node_for_work(builder, run, &operation, NULL, -1, NULL, NULL), event);
    scope_run_release(run);
}
