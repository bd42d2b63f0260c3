#include "source/cupti/api_call.h"

#include "config/settings.h"
#include "hoststack/stacks.h"
#include "queue/queue.h"
#include "source/cupti/activity/foreign_client.h"
#include "source/cupti/devices.h"

_Thread_local struct call_state call_state = {.device = -1};

static int32_t device_of(const CUpti_CallbackData *data)
{
    if (data->contextUid == call_state.context_id && call_state.device >= 0)
        return call_state.device;
    uint32_t device;
    if (!data->context || cupti.cuptiGetDeviceId(data->context, &device) != CUPTI_SUCCESS)
        return -1;
    devices_note_used(device);
    call_state.context_id = data->contextUid;
    return call_state.device = (int32_t)device;
}

struct stream_ref api_call_stream_of(const struct api_call *call, uint64_t handle)
{
    if (!handle)
        handle = call->is_per_thread ? STREAM_PER_THREAD : STREAM_LEGACY;
    return (struct stream_ref){handle, handle_of(call_state.green_context ?: call->data->context),
                               device_of(call->data)};
}

struct stream_ref api_call_stream(const struct api_call *call)
{
    return api_call_stream_of(call, api_call_argument(call, call->hook->stream));
}

void api_call_note_start(const struct api_call *call)
{
    (void)call;
    call_state.has_made_node = false;
    call_state.site = settings.stacks ? stacks_site_of_call() : 0;
    call_state.start_ns = clock_now_ns();
}

void api_call_enter_work(const struct api_call *call)
{
    (void)call;
    call_state.has_made_node = false;
    call_state.foreign_client_period = foreign_client_before_launch();
    call_state.records = activity_control_enter_eager();
}

void api_call_end_hold(const struct api_call *call)
{
    (void)call;
    activity_control_end_hold(call_state.records);
    call_state.records = HOLD_NONE;
}

bool api_call_leave_work(const struct api_call *call)
{
    enum records_hold records = call_state.records;
    api_call_end_hold(call);
    if (call->result != CUDA_SUCCESS || call_state.has_made_node)
        return false;
    if (records == HOLD_ON)
        queue_push(&(struct event){EVENT_WORK_DISCARDED,
                                   .work.correlation_id = call->data->correlationId});
    return records == HOLD_ON_FOR_TRACE;
}

struct event api_call_work(const struct api_call *call, struct operation operation)
{
    return (struct event){
        .kind = EVENT_WORK,
        .work = {operation, api_call_stream(call), .correlation_id = call->data->correlationId,
                 .site = settings.stacks ? stacks_site_of_work() : 0},
    };
}

void api_call_push_host_call(const struct api_call *call, struct operation operation,
                             uint64_t object)
{
    if (call->result != CUDA_SUCCESS || call_state.has_made_node || !call_state.start_ns)
        return;
    queue_push(&(struct event){
        .kind = EVENT_HOST_CALL,
        .call = {operation, api_call_stream(call), object, call_state.start_ns,
                 call->hook->stream != 0, call_state.site},
    });
}

void api_call_push_span(enum span_cause cause, int64_t start_ns)
{
    queue_push(&(struct event){EVENT_HOST_SPAN, .span = {cause, start_ns}});
}
