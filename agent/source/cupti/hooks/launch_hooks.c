/* Calls that launch kernels, graphs and host functions, and those that start and stop profiling. */
#include "config/settings.h"
#include "hoststack/stacks.h"
#include "queue/operator_stack.h"
#include "queue/queue.h"
#include "runtime/flush_thread.h"
#include "source/cupti/activity/foreign_client.h"
#include "source/cupti/activity/replay_policy.h"
#include "source/cupti/api_call.h"
#include "source/cupti/graphs/kernel_nodes.h"
#include "source/cupti/hooks/order_hooks.h"
#include "source/cupti/kernel_names.h"
#include "source/cupti/newer_calls.h"
#include "source/cupti/operations.h"
#include "source/cupti/sampling/counters.h"

static void leave_launch(const struct api_call *call, CUfunction function,
                         const struct launch_shape *shape, CUstream stream)
{
    bool has_entry = call_state.records == HOLD_ON_FOR_TRACE;
    bool has_run = api_call_leave_work(call);
    if (!has_entry || call->result != CUDA_SUCCESS)
        return;
    const char *symbol = kernel_name_of_launch(function, call->data->symbolName);
    if (!has_run) {
        if (call_state.only_node)
            kernel_nodes_add(call_state.graph, &(struct kernel_node){call_state.only_node, function,
                                                                     NULL, symbol, *shape});
        return;
    }
    operator_stack_announce();
    struct event event = {
        EVENT_WORK,
        .work = {{NODE_KERNEL, .shape = *shape},
                 api_call_stream_of(call, handle_of(stream)),
                 {handle_of(function)},
                 call->data->correlationId,
                 settings.stacks ? stacks_site_of_work() : 0,
                 .symbol = symbol},
    };
    queue_push(&event);
    foreign_client_after_launch(call_state.foreign_client_period);
    if (settings.counters)
        counters_note_launch(event.work.stream.device, event.work.function, false);
}

static void on_launch(const struct api_call *call)
{
    const cuLaunchKernel_params *launch = call->parameters;
    leave_launch(call, launch->f, &SHAPE_OF(launch), launch->hStream);
}

static void on_cooperative_launch(const struct api_call *call)
{
    const cuLaunchCooperativeKernel_params *launch = call->parameters;
    leave_launch(call, launch->f, &SHAPE_OF(launch), launch->hStream);
}

static void on_configured_launch(const struct api_call *call)
{
    const cuLaunchKernelEx_params *launch = call->parameters;
    if (call->result != CUDA_SUCCESS) { /* so there may be no configuration */
        api_call_leave_work(call);
        return;
    }
    leave_launch(call, launch->f, &SHAPE_OF(launch->config), launch->config->hStream);
    if (launch->config->numAttrs)
        order_hooks_note_launch_events(call, launch->config);
}

/* Its work stays unplaced. It is watched so that sampling has the records on for it. */
static void on_multi_device_launch(const struct api_call *call)
{
    api_call_leave_work(call);
}

static void on_unrecorded_launch(const struct api_call *call)
{
    if (api_call_leave_work(call))
        queue_push_diagnostic(DIAGNOSTIC_CUPTI_ERROR, 1,
                              "CUPTI does not see the deprecated %s; use cuLaunchKernel",
                              call->data->functionName);
}

static void on_host_function(const struct api_call *call)
{
    api_call_push_host_call(call, (struct operation){NODE_HOST}, 0);
}

static _Thread_local struct replay_call replay; /* its exec is 0 outside cuGraphLaunch */

static void enter_replay(const struct api_call *call)
{
    uint64_t exec = api_call_argument(call, call->hook->object);
    if (exec)
        replay = replay_policy_enter(exec);
    api_call_note_start(call);
}

static void on_replay(const struct api_call *call)
{
    if (!replay.exec)
        return;
    bool has_launched = call->result == CUDA_SUCCESS;
    bool has_node_records = replay_policy_leave(&replay, has_launched);
    if (has_launched && (replay.detail != DETAIL_NONE || has_node_records))
        queue_push(&(struct event){
            .kind = EVENT_GRAPH_LAUNCH,
            .replay = {api_call_stream(call), replay.exec, call_state.start_ns,
                       call->data->correlationId, replay.detail, has_node_records, call_state.site},
        });
    if (settings.counters && has_launched && replay.detail == DETAIL_NODES)
        counters_note_launch(api_call_stream(call).device, replay.exec, true);
    replay.exec = 0;
}

/* Programs call these for other profilers too, so they count only where a pause was asked for. */
static void on_profiler_start(const struct api_call *call)
{
    if (settings.is_paused && call->result == CUDA_SUCCESS)
        flush_thread_set_recording(true);
}

static void on_profiler_stop(const struct api_call *call)
{
    if (settings.is_paused && call->result == CUDA_SUCCESS)
        flush_thread_set_recording(false);
}

const struct hook launch_hooks[] = {
    {CALL(cuLaunchKernel), api_call_enter_work, on_launch},
    {CALL(cuLaunchKernelEx), api_call_enter_work, on_configured_launch},
    {CALL(cuLaunchCooperativeKernel), api_call_enter_work, on_cooperative_launch},
    {CALL(cuLaunch), api_call_enter_work, on_unrecorded_launch},
    {CALL(cuLaunchGrid), api_call_enter_work, on_unrecorded_launch},
    {CALL(cuLaunchGridAsync), api_call_enter_work, on_unrecorded_launch},
    {CALL(cuLaunchCooperativeKernelMultiDevice), api_call_enter_work, on_multi_device_launch},
    {CALL(cuLaunchHostFunc), api_call_note_start, on_host_function,
     ARGUMENT(cuLaunchHostFunc, hStream)},
    {CALL(cuLaunchHostFunc_v2), api_call_note_start, on_host_function,
     NEWER_ARGUMENT(cuLaunchHostFunc_v2, hStream)},
    {CALL(cuStreamAddCallback), api_call_note_start, on_host_function,
     ARGUMENT(cuStreamAddCallback, hStream)},
    {CALL(cuGraphLaunch), enter_replay, on_replay, ARGUMENT(cuGraphLaunch, hStream),
     ARGUMENT(cuGraphLaunch, hGraph)},
    {CALL(cuProfilerStart), NULL, on_profiler_start},
    {CALL(cuProfilerStop), NULL, on_profiler_stop},
    {0},
};
