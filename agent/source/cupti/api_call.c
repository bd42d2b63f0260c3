#include "source/cupti/api_call.h"

#include "queue/queue.h"
#include "source/cupti/devices.h"
#include "source/cupti/activity/activity_control.h"
#include "source/cupti/activity/foreign_client.h"

_Thread_local struct caller caller = {.device = -1};

static int32_t device_of(const CUpti_CallbackData *data)
{
    if (data->contextUid == caller.context_id && caller.device >= 0)
        return caller.device;
    uint32_t device;
    if (!data->context || cupti.cuptiGetDeviceId(data->context, &device) != CUPTI_SUCCESS)
        return -1;
    devices_note_used(device);
    caller.context_id = data->contextUid;
    return caller.device = (int32_t)device;
}

struct stream_ref call_stream_of(const struct call *call, uint64_t handle)
{
    if (!handle)
        handle = call->is_per_thread ? STREAM_PER_THREAD : STREAM_LEGACY;
    return (struct stream_ref){handle, handle_of(call->data->context), device_of(call->data)};
}

struct stream_ref call_stream(const struct call *call)
{
    return call_stream_of(call, call_argument(call, call->hook->stream));
}

void call_note_start(const struct call *call)
{
    (void)call;
    caller.has_made_node = false;
    caller.start_ns = clock_now_ns();
}

void call_enter_work(const struct call *call)
{
    (void)call;
    caller.has_made_node = false;
    caller.rival_period = rival_before_launch();
    caller.is_traced = gate_enter();
}

bool call_leave_work(const struct call *call)
{
    if (!caller.is_traced)
        return false;
    caller.is_traced = false;
    gate_leave();
    return call->result == CUDA_SUCCESS && !caller.has_made_node;
}

struct event call_work(const struct call *call, struct operation operation)
{
    return (struct event){
        .kind = EVENT_WORK,
        .work = {operation, call_stream(call), .correlation = call->data->correlationId},
    };
}

void call_push_host_call(const struct call *call, struct operation operation, uint64_t object)
{
    if (call->result != CUDA_SUCCESS || caller.has_made_node || !caller.start_ns)
        return;
    queue_push(&(struct event){
        .kind = EVENT_HOST_CALL,
        .call = {operation, call_stream(call), object, caller.start_ns, call->hook->stream != 0},
    });
}
