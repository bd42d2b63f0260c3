#include "builder/builder.h"

#include "builder/counters/windows.h"
#include "builder/graphs/captures.h"
#include "builder/graphs/node_scopes.h"
#include "builder/launches/conditionals.h"
#include "builder/launches/correlator.h"
#include "builder/launches/device_launches.h"
#include "builder/launches/eager.h"
#include "builder/launches/host_spans.h"
#include "builder/launches/in_flight.h"
#include "builder/launches/lookahead.h"
#include "builder/launches/replays.h"
#include "builder/launches/stream_order.h"
#include "builder/launches/value_waits.h"
#include "builder/scopes/operator_calls.h"
#include "builder/scopes/scopes.h"
#include "builder/symbols/call_sites.h"
#include "builder/symbols/kernel_identity.h"
#include "builder/symbols/line_info.h"
#include "builder/windows.h"
#include "model/devices.h"
#include "model/node.h"
#include "model/operators.h"

#define BIT(kind) (UINT64_C(1) << (kind))

/* Their loss concerns the ranges of the thread that lost them. */
#define STACK_EVENTS \
    (BIT(EVENT_RANGE_PUSH) | BIT(EVENT_RANGE_POP) | BIT(EVENT_RANGE_START) | BIT(EVENT_RANGE_END))

struct builder *builder_new(struct model *model, const struct builder_options *options)
{
    struct builder *builder = alloc_zeroed(model->oom, sizeof *builder);
    *builder = (struct builder){model, model->oom, *options, model->start.is_recording};
    builder->correlator = correlator_new(model->oom, &model->start);
    windows_follow_recording(builder);
    return builder;
}

static void take_records(struct builder *builder, const struct event *event)
{
    const struct record *records = event_tail(event);
    for (size_t i = 0; i < event->tail_bytes / sizeof *records; i++) {
        struct record record = records[i];
        record.start_ns -= builder->model->start.start_ns;
        record.end_ns -= builder->model->start.start_ns;
        correlator_take_record(builder, &record);
    }
}

static void set_recording(struct builder *builder, bool is_recording)
{
    if (is_recording == builder->is_recording)
        return;
    builder->is_recording = is_recording;
    model_set_meta_number(builder->model, "recording", is_recording);
    windows_follow_recording(builder);
    if (is_recording) {
        correlator_resume(builder);
        if (builder->was_paused && !builder->options.has_windows)
            model_diagnose(builder->model, DIAGNOSTIC_PAUSED, 1, "");
    } else {
        correlator_pause(builder);
        builder->was_paused = true;
    }
}

/* Stops trusting whatever state a lost event might have changed. */
static void handle_lost_events(struct builder *builder, struct thread *thread, uint64_t lost)
{
    if (lost & STACK_EVENTS)
        scopes_lose_track(builder, thread);
    if (lost & (BIT(EVENT_OPERATOR) | BIT(EVENT_RANGE_PUSH) | BIT(EVENT_MESSAGE_SIZE)))
        operator_calls_forget(thread);
    if (lost & (BIT(EVENT_NODE_CREATED) | BIT(EVENT_NODE_CLONED)))
        node_scopes_forget(builder);
    if (lost & (BIT(EVENT_STREAM_CREATED) | BIT(EVENT_STREAM_DESTROYED) | BIT(EVENT_ORDER_OP) |
                BIT(EVENT_CUDA_EVENT_RECORDED) | BIT(EVENT_CUDA_EVENT_DESTROYED)))
        stream_order_restart(builder);
    if (lost & (BIT(EVENT_CAPTURE_ENDED) | BIT(EVENT_CAPTURE_FAILED) | BIT(EVENT_GRAPH_DESTROYED)))
        captures_forget(builder);
    if (lost & (BIT(EVENT_INSTANTIATED) | BIT(EVENT_UPDATED) | BIT(EVENT_NODE_CHANGED) |
                BIT(EVENT_NODE_SWITCHED)))
        graph_execs_forget(builder);
    if (lost & (BIT(EVENT_MODULE_LOADED) | BIT(EVENT_MODULE_UNLOADED) | BIT(EVENT_IMAGE_LOADED) |
                BIT(EVENT_IMAGE_UNLOADED) | BIT(EVENT_HANDLE_FOUND)))
        kernel_identity_lose_track(builder);
}

static void push_range(struct builder *builder, struct thread *thread, const struct event *event)
{
    uintptr_t outer = (uintptr_t)scopes_current(builder, thread); /* the push may free it */
    scopes_push(builder, thread, event);
    struct scope_run *run = scopes_current(builder, thread);
    if (run && (uintptr_t)run != outer)
        operator_calls_note_range(builder, thread, run, event);
}

static void name_stream(struct builder *builder, const struct event *event)
{
    const struct stream *stream = stream_with_handle(builder, event->object.handle);
    if (stream)
        activity_streams_name(builder->model, stream->serial, event_text(event));
}

static void instantiate(struct builder *builder, struct node *scope, const struct event *event)
{
    struct graph_exec *exec = graph_execs_instantiate(builder, scope, event);
    if (exec && exec->resolved->has_conditional)
        conditionals_add(builder, exec);
}

static void clear(struct builder *builder)
{
    struct model *model = builder->model;
    model_clear(model);
    nodes_clear(model);
    devices_clear_busy(model);
    counter_windows_clear(builder);
    builder->cleared_execution_id = model->ids.execution;
    builder->was_paused = false;
}

static void handle(struct builder *builder, struct thread *thread, const struct event *event)
{
    struct model *model = builder->model;
    model->now_ns = event_time_ns(event) - model->start.start_ns;
    if (builder->options.wants_stacks)
        call_sites_observe(builder, thread, event);

    scopes_observe(builder, thread, event);

    struct scope_run *run = scopes_current(builder, thread);
    const char *text = event_text(event);
    switch (event->kind) {
    case EVENT_RANGE_PUSH:
        push_range(builder, thread, event);
        break;
    case EVENT_RANGE_POP:
        scopes_pop(builder, thread, event);
        break;
    case EVENT_RANGE_START:
        scopes_start(builder, thread, event);
        break;
    case EVENT_RANGE_END:
        scopes_end(builder, thread, event);
        break;
    case EVENT_RANGE_DESCRIBED:
        if (run)
            scope_run_describe(model, run, event->cost.flops, event->cost.bytes);
        break;
    case EVENT_MESSAGE_SIZE:
        operator_calls_note_message(builder, thread, run, event->cost.bytes);
        break;
    case EVENT_OPERATOR:
        operator_calls_set(builder, thread, event);
        break;
    case EVENT_BRICK_REPORTED:
        eager_report_brick(builder, thread, event);
        break;
    case EVENT_KERNEL_REPORTED:
        eager_report_kernel(builder, thread, event);
        break;
    case EVENT_THREAD_NAMED:
        scopes_name_thread(builder, (int64_t)event->object.handle, text);
        break;
    case EVENT_LOSS:
        handle_lost_events(builder, thread,
                           event->lost.kinds | (event->lost.kinds_of_any_thread & ~STACK_EVENTS));
        break;
    case EVENT_THREAD_ENDED:
        streams_remove_thread(builder, thread);
        operator_calls_forget(thread);
        scopes_remove_thread(builder, thread);
        break;

    case EVENT_WORK:
        builder->has_work = true;
        eager_launch(builder, thread, event);
        break;
    case EVENT_WORK_DISCARDED:
        correlator_discard_records(builder, event->work.correlation_id);
        break;
    case EVENT_HOST_CALL:
        eager_host_call(builder, thread, event);
        break;
    case EVENT_HOST_SPAN:
    case EVENT_STACK: /* its span is the time of unwinding; call_sites_observe() took the frames */
        host_spans_add(builder, thread, event->span.cause,
                       event->span.start_ns - model->start.start_ns);
        break;
    case EVENT_PYTHON_SAMPLE:
        host_spans_add_sample(builder, event);
        break;
    case EVENT_GRAPH_LAUNCH:
        replays_launch(builder, thread, event);
        break;
    case EVENT_RECORDS:
        take_records(builder, event);
        break;
    case EVENT_STREAM_CREATED:
        streams_create(builder, thread, event);
        break;
    case EVENT_STREAM_DESTROYED:
        streams_destroy(builder, thread, event);
        break;
    case EVENT_STREAM_NAMED:
        name_stream(builder, event);
        break;
    case EVENT_CUDA_EVENT_RECORDED:
        stream_order_record_event(builder, thread, event);
        break;
    case EVENT_CUDA_EVENT_AWAITED:
        stream_order_wait_event(builder, thread, event);
        break;
    case EVENT_CUDA_EVENT_DESTROYED:
        stream_order_destroy_event(builder, event->order.cuda_event);
        break;
    case EVENT_ORDER_OP:
        stream_order_apply_op(builder, thread, event);
        break;
    case EVENT_POLL_ENDED:
        stream_order_end_poll(builder, thread, event);
        break;
    case EVENT_GREEN_CONTEXT:
        context_describe_green(builder, event);
        break;
    case EVENT_CONTEXT_DESTROYED:
        streams_destroy_context(builder, event->object.handle);
        break;

    case EVENT_CAPTURE_BEGUN:
        captures_begin(builder, thread, event);
        break;
    case EVENT_CAPTURE_BROKEN:
        captures_break(builder, thread, event);
        break;
    case EVENT_CAPTURE_ENDED:
        captures_end(builder, thread, event);
        break;
    case EVENT_CAPTURE_FAILED:
        captures_fail(builder, thread, event);
        break;
    case EVENT_NODE_CREATED:
        node_scopes_add(
            builder, event, run,
            operator_call_capture(builder, operator_call_current(builder, thread, run)));
        break;
    case EVENT_NODE_CLONED:
        node_scopes_clone(builder, event);
        break;
    case EVENT_GRAPH_COPIED:
        captures_copy_graph(builder, event->object.handle, event->object.original);
        break;
    case EVENT_GRAPH_DESTROYED:
        captures_remove_graph(builder, event->object.handle);
        node_scopes_remove_graph(builder, event->object.handle);
        break;
    case EVENT_INSTANTIATED:
        instantiate(builder, run_scope(run), event);
        break;
    case EVENT_UPDATED:
        graph_execs_update(builder, run_scope(run), event);
        break;
    case EVENT_NODE_CHANGED:
        graph_execs_change_node(builder, run_scope(run), event);
        break;
    case EVENT_NODE_SWITCHED:
        graph_execs_switch_node(builder, event);
        break;
    case EVENT_DEVICE_GRAPH:
        device_launches_add_graph(builder, event);
        break;
    case EVENT_GRAPH_EXEC_DESTROYED:
        graph_execs_destroy(builder, event->object.handle);
        break;
    case EVENT_GRAPH_EXEC_STALE:
        graph_execs_doubt(builder, event->object.handle);
        break;

    case EVENT_MODULE_LOADED:
    case EVENT_MODULE_UNLOADED:
    case EVENT_IMAGE_LOADED:
    case EVENT_IMAGE_UNLOADED:
    case EVENT_HANDLE_FOUND:
        kernel_identity_consume(builder, event);
        break;
    case EVENT_LAUNCHING_KERNEL:
        device_launches_add_kernel(builder, event);
        break;
    case EVENT_PC_SAMPLES:
        line_info_add_pc_samples(builder, event);
        break;

    case EVENT_COUNTER_WINDOW:
        counter_windows_open(builder, event);
        break;
    case EVENT_COUNTER_SAMPLES:
        counter_windows_add_samples(builder, event);
        break;

    case EVENT_DEVICE:
        device_describe(model, &event->device, text);
        break;
    case EVENT_DEVICE_DETACHED:
        correlator_pause(builder);
        break;
    case EVENT_TRACER_LEFT:
        windows_note_leaving(builder, event->stall_ns);
        break;
    case EVENT_RECORDS_FLUSHED:
        correlator_note_flushed(builder, event->until_ns - model->start.start_ns);
        break;
    case EVENT_PEER_RECORDS_OFF:
        builder->are_peer_records_off = true;
        break;
    case EVENT_DEVICE_FAULT:
        builder_flush(builder);
        in_flight_report(builder, text);
        break;
    case EVENT_META:
        model_set_meta(model, text, text + strlen(text) + 1);
        break;
    case EVENT_DIAGNOSTIC:
        if (event->diagnostic.code == DIAGNOSTIC_LATE_START)
            kernel_identity_start_late(builder);
        model_diagnose(model, event->diagnostic.code, event->diagnostic.count, text);
        break;
    case EVENT_RECORDING:
        set_recording(builder, event->is_recording);
        break;
    case EVENT_CLEAR:
        clear(builder);
        break;
    }
}

void builder_consume(struct builder *builder, struct producer *producer, const struct event *event)
{
    if (!producer->state)
        producer->state = scopes_add_thread(builder, producer);
    if (builder->options.has_windows)
        lookahead_take(builder, producer->state, event, handle);
    else
        handle(builder, producer->state, event);
    if (event->kind == EVENT_THREAD_ENDED)
        producer->state = NULL;
}

void builder_advance(struct builder *builder, int64_t time_ns)
{
    if (!lookahead_release(builder, time_ns, handle))
        return;
    builder->model->now_ns = time_ns - builder->model->start.start_ns;
    correlator_advance(builder);
    counter_windows_advance(builder, false);
    value_waits_advance(builder);
}

void builder_flush(struct builder *builder)
{
    conditionals_advance(builder, PLACE_FLUSHED);
}

void builder_salvage(struct builder *builder)
{
    builder_flush(builder);
    correlator_store_waiting(builder, INT64_MAX);
}

void builder_prepare_commit(struct builder *builder)
{
    scopes_prepare_commit(builder);
    correlator_prepare_commit(builder);
    nodes_choose_main_kernels(builder->model);
    windows_queue_row(builder);
    nodes_propagate_totals(builder->model);
    devices_merge_busy(builder->model);
}

void builder_finish(struct builder *builder)
{
    lookahead_release(builder, INT64_MAX, handle);
    correlator_finish(builder);
    counter_windows_advance(builder, true);
    value_waits_finish(builder);
    captures_finish(builder);
    scopes_finish(builder);
    if (builder->has_work && !builder->has_ranges && !builder->model->start.has_nvtx_variable)
        model_diagnose(builder->model, DIAGNOSTIC_NO_RANGES, 1, "");
}
