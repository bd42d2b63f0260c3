#include "builder/builder.h"

#include "builder/graphs/captures.h"
#include "builder/launches/conditionals.h"
#include "builder/launches/correlator.h"
#include "builder/launches/eager.h"
#include "builder/launches/replays.h"
#include "builder/launches/stream_order.h"
#include "builder/scopes/eager_nodes.h"
#include "builder/scopes/scopes.h"
#include "builder/symbols/call_sites.h"
#include "builder/symbols/functions.h"
#include "builder/symbols/kernel_identity.h"
#include "builder/symbols/line_info.h"
#include "config/settings.h"
#include "model/devices.h"
#include "model/node.h"

#define BIT(kind) (UINT64_C(1) << (kind))

struct model *builder_new(const struct trace_start *start, uint64_t max_nodes)
{
    struct model *model = model_new(start, max_nodes);
    model->wants_lines = settings.lines || settings.pc_sampling;
    model->wants_stacks = settings.stacks;
    model->functions = functions_new();
    model->kernel_identity = kernel_identity_new();
    model->line_info = line_info_new();
    model->call_sites = call_sites_new();
    model->scopes = scopes_new();
    model->eager_groups = eager_groups_new();
    model->streams = streams_new();
    model->captures = captures_new();
    model->versions = versions_new();
    model->graph_execs = graph_execs_new();
    model->correlator = correlator_new(start);
    model->activity_streams = activity_streams_new();
    if (start->starts_paused)
        model_diagnose(model, DIAGNOSTIC_PAUSED, 1, "");
    return model;
}

static void take_records(struct model *model, const struct event *event)
{
    const struct record *records = event_tail(event);
    for (size_t i = 0; i < event->tail_bytes / sizeof *records; i++) {
        struct record record = records[i];
        record.start_ns -= model->start.start_ns;
        record.end_ns -= model->start.start_ns;
        correlator_take_record(model, &record);
    }
}

static void set_recording(struct model *model, bool is_recording)
{
    if (is_recording == model->is_recording)
        return;
    model->is_recording = is_recording;
    model_set_meta_number(model, "recording", is_recording);
    if (is_recording) {
        correlator_resume(model);
        if (model->was_paused)
            model_diagnose(model, DIAGNOSTIC_PAUSED, 1, "");
    } else {
        correlator_pause(model);
        model->was_paused = true;
    }
}

/* Whatever a lost event might have changed is no longer trusted. */
static void handle_lost_events(struct model *model, struct thread *thread, uint64_t lost)
{
    if (lost & (BIT(EVENT_RANGE_PUSH) | BIT(EVENT_RANGE_POP) | BIT(EVENT_RANGE_START) |
                BIT(EVENT_RANGE_END)))
        scopes_lose_track(model, thread);
    if (lost & (BIT(EVENT_NODE_CREATED) | BIT(EVENT_NODE_CLONED)))
        captures_forget_nodes(model);
    if (lost & (BIT(EVENT_INSTANTIATED) | BIT(EVENT_UPDATED) | BIT(EVENT_NODE_CHANGED) |
                BIT(EVENT_NODE_SWITCHED)))
        graph_execs_forget(model);
    if (lost & (BIT(EVENT_MODULE_LOADED) | BIT(EVENT_MODULE_UNLOADED) | BIT(EVENT_IMAGE_LOADED) |
                BIT(EVENT_IMAGE_UNLOADED) | BIT(EVENT_HANDLE_FOUND)))
        kernel_identity_lose_track(model);
}

static void name_stream(struct model *model, const struct event *event)
{
    const struct stream *stream = stream_with_handle(model, event->object.handle);
    if (stream)
        activity_streams_name_stream(model, stream->serial, event_text(event));
}

static void consume_from_program(struct model *model, struct thread *thread,
                                 const struct event *event)
{
    struct scope_run *run = scopes_current(model, thread);
    switch (event->kind) {
    case EVENT_RANGE_PUSH:
        scopes_push(model, thread, event);
        break;
    case EVENT_RANGE_POP:
        scopes_pop(model, thread, event);
        break;
    case EVENT_RANGE_START:
        scopes_start(model, thread, event);
        break;
    case EVENT_RANGE_END:
        scopes_end(model, thread, event);
        break;
    case EVENT_RANGE_DESCRIBED:
        if (run)
            scope_run_describe(model, run, event->cost.flops, event->cost.bytes);
        break;
    case EVENT_BRICK_REPORTED:
        eager_report_brick(model, thread, event);
        break;
    case EVENT_KERNEL_REPORTED:
        eager_report_kernel(model, thread, event);
        break;
    case EVENT_THREAD_NAMED:
        scopes_name_thread(model, (int64_t)event->object.handle, event_text(event));
        break;
    case EVENT_LOSS:
        handle_lost_events(model, thread, event->lost.kinds);
        break;
    default:
        break;
    }
}

static void consume_from_streams(struct model *model, struct thread *thread,
                                 const struct event *event)
{
    switch (event->kind) {
    case EVENT_WORK:
        model->has_work = true;
        eager_launch(model, thread, event);
        break;
    case EVENT_HOST_CALL:
        eager_host_call(model, thread, event);
        break;
    case EVENT_GRAPH_LAUNCH:
        model->has_work = true;
        replays_launch(model, thread, event);
        break;
    case EVENT_RECORDS:
        take_records(model, event);
        break;
    case EVENT_STREAM_CREATED:
        streams_create(model, thread, event);
        break;
    case EVENT_STREAM_DESTROYED:
        streams_destroy(model, thread, event);
        break;
    case EVENT_STREAM_NAMED:
        name_stream(model, event);
        break;
    case EVENT_CUDA_EVENT_RECORDED:
        stream_order_record_event(model, stream_find(model, thread, event->order.stream),
                                  event->order.cuda_event);
        break;
    case EVENT_CUDA_EVENT_AWAITED:
        stream_order_wait_event(model, stream_find(model, thread, event->order.stream),
                                event->order.cuda_event);
        break;
    case EVENT_CUDA_EVENT_DESTROYED:
        stream_order_destroy_event(model, event->order.cuda_event);
        break;
    case EVENT_CONTEXT_DESTROYED:
        streams_destroy_context(model, event->object.handle);
        break;
    default:
        break;
    }
}

static void consume_from_graphs(struct model *model, struct thread *thread,
                                const struct event *event)
{
    struct scope_run *run = scopes_current(model, thread);
    switch (event->kind) {
    case EVENT_CAPTURE_BEGUN:
        captures_begin(model, thread, event);
        break;
    case EVENT_CAPTURE_BROKEN:
        captures_break(model, thread, event);
        break;
    case EVENT_CAPTURE_ENDED:
        captures_end(model, thread, event);
        break;
    case EVENT_CAPTURE_FAILED:
        captures_fail(model, thread, event);
        break;
    case EVENT_NODE_CREATED:
        captures_add_node(model, event->object.handle, run);
        break;
    case EVENT_NODE_CLONED:
        captures_clone_node(model, event->object.handle, event->object.original);
        break;
    case EVENT_NODE_DESTROYED:
        captures_remove_node(model, event->object.handle);
        break;
    case EVENT_GRAPH_COPIED:
        captures_copy_graph(model, event->object.handle, event->object.original);
        break;
    case EVENT_GRAPH_DESTROYED:
        captures_remove_graph(model, event->object.handle);
        break;
    case EVENT_INSTANTIATED:
        graph_execs_instantiate(model, run_scope(run), event);
        break;
    case EVENT_UPDATED:
        graph_execs_update(model, run_scope(run), event);
        break;
    case EVENT_NODE_CHANGED:
        graph_execs_change_node(model, run_scope(run), event);
        break;
    case EVENT_NODE_SWITCHED:
        graph_execs_switch_node(model, event);
        break;
    case EVENT_GRAPH_EXEC_DESTROYED:
        graph_execs_destroy(model, event->object.handle);
        break;
    default:
        break;
    }
}

static void consume_from_agent(struct model *model, const struct event *event)
{
    const char *text = event_text(event);
    switch (event->kind) {
    case EVENT_DEVICE:
        device_describe(model, &event->device, text);
        break;
    case EVENT_DEVICE_DETACHED:
        correlator_pause(model);
        break;
    case EVENT_META:
        model_set_meta(model, text, text + strlen(text) + 1);
        break;
    case EVENT_DIAGNOSTIC:
        if (event->diagnostic.code == DIAGNOSTIC_LATE_START)
            kernel_identity_start_late(model);
        model_diagnose(model, event->diagnostic.code, event->diagnostic.count, text);
        break;
    case EVENT_RECORDING:
        set_recording(model, event->is_recording);
        break;
    case EVENT_CLEAR:
        model_clear(model);
        devices_clear_busy(model);
        model->was_paused = false;
        break;
    default:
        break;
    }
}

void builder_consume(struct model *model, struct producer *producer, const struct event *event)
{
    model->now_ns = event->time_ns - model->start.start_ns;
    if (!producer->state)
        producer->state = scopes_add_thread(model, producer->tid);
    struct thread *thread = producer->state;
    if (model->wants_stacks)
        call_sites_observe(model, thread, event);

    if (event->kind == EVENT_THREAD_ENDED) {
        streams_remove_thread(model, thread);
        scopes_remove_thread(model, thread);
        producer->state = NULL;
    } else if (event->kind >= FIRST_AGENT_EVENT) {
        consume_from_agent(model, event);
    } else if (event->kind == EVENT_PC_SAMPLES) {
        line_info_add_pc_samples(model, event);
    } else if (event->kind >= FIRST_CODE_EVENT) {
        kernel_identity_consume(model, event);
    } else if (event->kind >= FIRST_GRAPH_EVENT) {
        consume_from_graphs(model, thread, event);
    } else if (event->kind >= FIRST_STREAM_EVENT) {
        consume_from_streams(model, thread, event);
    } else {
        consume_from_program(model, thread, event);
    }
}

void builder_advance(struct model *model, int64_t time_ns)
{
    model->now_ns = time_ns - model->start.start_ns;
    correlator_advance(model);
}

void builder_flush(struct model *model)
{
    conditionals_advance(model, PLACE_FLUSHED);
}

void builder_prepare_commit(struct model *model)
{
    correlator_prepare_commit(model);
    nodes_propagate_totals(model);
    devices_merge_busy(model);
}

void builder_finish(struct model *model)
{
    correlator_finish(model);
    captures_finish(model);
    scopes_finish(model);
    if (model->has_work && !model->has_ranges && !model->start.has_nvtx_variable)
        model_diagnose(model, DIAGNOSTIC_NO_RANGES, 1, "");
}
