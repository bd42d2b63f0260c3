/* Calls that instantiate, update and destroy graph execs. */
#include "queue/queue.h"
#include "source/cupti/activity/activity_control.h"
#include "source/cupti/activity/replay_policy.h"
#include "source/cupti/activity/whole_graphs.h"
#include "source/cupti/graphs/snapshot.h"
#include "source/cupti/hooks/graph_hooks.h"
#include "source/cupti/launching_kernels.h"
#include "source/cupti/operations.h"

static atomic_bool must_admit_old_cupti;
static _Thread_local bool is_building, is_device_graph, had_whole_graphs;

void graph_exec_hooks_expect_node_updates(bool is_expected)
{
    atomic_store(&must_admit_old_cupti, !is_expected);
}

static void enter_build(const struct api_call *call)
{
    (void)call;
    is_building = true;
    activity_control_hold(); /* or the bodies of its conditionals will never give records */
    node_clone_map_begin();
}

/* Whether the graph uses dynamic parallelism shows only once it has been read. */
static void begin_instantiation(const struct api_call *call, uint64_t flags)
{
    is_device_graph = flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH;
    had_whole_graphs =
        whole_graphs_enter((is_device_graph && whole_graphs_time_device_launches()) ||
                           (launching_kernels_all() & LAUNCHES_KERNELS));
    enter_build(call);
}

static void enter_instantiate(const struct api_call *call)
{
    begin_instantiation(call, api_call_argument(call, call->hook->object));
}

static void enter_instantiate_with_params(const struct api_call *call)
{
    const CUDA_GRAPH_INSTANTIATE_PARAMS *parameters = api_call_pointer(call, call->hook->object);
    begin_instantiation(call, parameters ? parameters->flags : 0);
}

static void hold_records(const struct api_call *call)
{
    (void)call;
    call_state.records = activity_control_hold_as_is();
}

static void follow_exec(const struct api_call *call)
{
    had_whole_graphs =
        whole_graphs_enter(replay_policy_is_whole(api_call_argument(call, call->hook->object)));
}

static void enter_upload(const struct api_call *call)
{
    follow_exec(call);
    hold_records(call);
}

static void on_upload(const struct api_call *call)
{
    api_call_end_hold(call);
    whole_graphs_leave();
}

static void enter_update(const struct api_call *call)
{
    is_device_graph = false;
    follow_exec(call);
    enter_build(call);
}

static void note_device_work(CUgraphExec exec, unsigned launches)
{
    bool is_timed = is_device_graph && whole_graphs_time_device_launches();
    if (is_timed || launches)
        replay_policy_note_device_work(
            handle_of(exec), had_whole_graphs && (is_timed || (launches & LAUNCHES_KERNELS)),
            launches & LAUNCHES_GRAPHS);
    if (!is_device_graph)
        return;
    uint32_t id = 0;
    CUptiResult (*get_id)(CUgraphExec, uint32_t *);
    if (is_timed && library_bind(cupti.library, "cuptiGetGraphExecId", &get_id))
        get_id(exec, &id);
    queue_push(&(struct event){EVENT_DEVICE_GRAPH, .object = {handle_of(exec), id}});
}

/* An exit with no entry is of a call that began before tracing did. */
static void leave_build(const struct api_call *call, enum event_kind kind, CUgraphExec exec,
                        CUgraph graph)
{
    if (!is_building)
        return;
    is_building = false;
    activity_control_release();
    whole_graphs_leave();
    struct event event = {kind, .build = {handle_of(exec), handle_of(graph)}};
    struct node_clones clones;
    bool is_mapped = node_clone_map_end(&clones);
    if (call->result == CUDA_SUCCESS && !is_mapped) {
        queue_push(&event);
    } else if (call->result == CUDA_SUCCESS) {
        struct graph_facts facts = snapshot_push_graph(&event, graph, clones);
        if (facts.is_known)
            replay_policy_note_build(handle_of(exec), kind == EVENT_INSTANTIATED, facts.node_count,
                                     facts.has_conditional);
        note_device_work(exec, facts.launches);
    }
}

/* Every version of these calls begins with the same two arguments. */
static void on_instantiate(const struct api_call *call)
{
    const cuGraphInstantiateWithFlags_params *build = call->parameters;
    leave_build(call, EVENT_INSTANTIATED, call->result == CUDA_SUCCESS ? *build->phGraphExec : NULL,
                build->hGraph);
}

static void on_update(const struct api_call *call)
{
    const cuGraphExecUpdate_v2_params *update = call->parameters;
    if (atomic_exchange(&must_admit_old_cupti, false))
        queue_push_diagnostic(DIAGNOSTIC_OLD_CUPTI, 1, "%s", "");
    leave_build(call, EVENT_UPDATED, update->hGraphExec, update->hGraph);
}

/* Returns whether the edit took place. */
static bool leave_edit(const struct api_call *call)
{
    api_call_end_hold(call);
    return call->result == CUDA_SUCCESS;
}

/* Each call that edits a node begins with the graph exec and the node. */
static struct event edit_of(const struct api_call *call)
{
    const cuGraphNodeSetEnabled_params *edit = call->parameters;
    return (struct event){EVENT_NODE_CHANGED,
                          .build = {handle_of(edit->hGraphExec), .node = handle_of(edit->hNode)}};
}

static void push_edit(const struct api_call *call, struct operation operation, CUfunction function,
                      CUkernel kernel)
{
    struct event event = edit_of(call);
    snapshot_push_node(&event, operation, function, kernel);
}

static void push_child_edit(const struct api_call *call, CUgraph child)
{
    struct event event = edit_of(call);
    event.build.graph = handle_of(child);
    snapshot_push_graph(&event, child, (struct node_clones){0});
}

#define KERNEL_OF(launch) ((struct operation){NODE_KERNEL, .shape = SHAPE_OF(launch)})

static void on_set_first_kernel(const struct api_call *call)
{
    const CUDA_KERNEL_NODE_PARAMS_v1 *launch = api_call_pointer(call, call->hook->object);
    if (leave_edit(call))
        push_edit(call, KERNEL_OF(launch), launch->func, NULL);
}

static void on_set_kernel(const struct api_call *call)
{
    const CUDA_KERNEL_NODE_PARAMS_v2 *launch = api_call_pointer(call, call->hook->object);
    if (leave_edit(call))
        push_edit(call, KERNEL_OF(launch), launch->func, launch->func ? NULL : launch->kern);
}

static void on_set_copy(const struct api_call *call)
{
    if (leave_edit(call))
        push_edit(call, operation_of_copy(api_call_pointer(call, call->hook->object)), NULL, NULL);
}

static void on_set_memset(const struct api_call *call)
{
    const CUDA_MEMSET_NODE_PARAMS *fill = api_call_pointer(call, call->hook->object);
    if (leave_edit(call))
        push_edit(call, OPERATION_OF_MEMSET(fill), NULL, NULL);
}

static void on_set_child(const struct api_call *call)
{
    const cuGraphExecChildGraphNodeSetParams_params *edit = call->parameters;
    if (leave_edit(call))
        push_child_edit(call, edit->childGraph);
}

static void push_order_edit(const struct api_call *call, struct order_list list)
{
    struct event event = edit_of(call);
    snapshot_push_order_node(&event, list);
}

static void on_set_event(const struct api_call *call)
{
    const cuGraphExecEventRecordNodeSetEvent_params *edit = call->parameters;
    CUgraphNodeType type = call->hook->variant == VARIANT_EVENT_RECORD
                               ? CU_GRAPH_NODE_TYPE_EVENT_RECORD
                               : CU_GRAPH_NODE_TYPE_WAIT_EVENT;
    if (leave_edit(call))
        push_order_edit(call, order_list_of_event(type, edit->event));
}

static void on_set_batch(const struct api_call *call)
{
    const CUDA_BATCH_MEM_OP_NODE_PARAMS *batch = api_call_pointer(call, call->hook->object);
    if (leave_edit(call))
        push_order_edit(call, ORDER_LIST_OF_BATCH(batch));
}

static void on_set_signals(const struct api_call *call)
{
    const CUDA_EXT_SEM_SIGNAL_NODE_PARAMS *list = api_call_pointer(call, call->hook->object);
    if (leave_edit(call))
        push_order_edit(call, ORDER_LIST_OF_SEMAPHORES(CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL, list));
}

static void on_set_waits(const struct api_call *call)
{
    const CUDA_EXT_SEM_WAIT_NODE_PARAMS *list = api_call_pointer(call, call->hook->object);
    if (leave_edit(call))
        push_order_edit(call, ORDER_LIST_OF_SEMAPHORES(CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT, list));
}

/* Other types of node have no parameters that the trace shows. */
static void on_set_any(const struct api_call *call)
{
    const CUgraphNodeParams *node = api_call_pointer(call, call->hook->object);
    if (!leave_edit(call))
        return;
    if (node->type == CU_GRAPH_NODE_TYPE_KERNEL)
        push_edit(call, KERNEL_OF(&node->kernel), node->kernel.func,
                  node->kernel.func ? NULL : node->kernel.kern);
    else if (node->type == CU_GRAPH_NODE_TYPE_MEMCPY)
        push_edit(call, operation_of_copy(&node->memcpy.copyParams), NULL, NULL);
    else if (node->type == CU_GRAPH_NODE_TYPE_MEMSET)
        push_edit(call, OPERATION_OF_MEMSET(&node->memset), NULL, NULL);
    else if (node->type == CU_GRAPH_NODE_TYPE_GRAPH)
        push_child_edit(call, node->graph.graph);
    else if (node->type == CU_GRAPH_NODE_TYPE_EVENT_RECORD)
        push_order_edit(call, order_list_of_event(node->type, node->eventRecord.event));
    else if (node->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT)
        push_order_edit(call, order_list_of_event(node->type, node->eventWait.event));
    else if (node->type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP)
        push_order_edit(call, ORDER_LIST_OF_BATCH(&node->memOp));
    else if (node->type == CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL)
        push_order_edit(call, ORDER_LIST_OF_SEMAPHORES(node->type, &node->extSemSignal));
    else if (node->type == CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT)
        push_order_edit(call, ORDER_LIST_OF_SEMAPHORES(node->type, &node->extSemWait));
}

static void on_set_enabled(const struct api_call *call)
{
    struct event event = edit_of(call);
    event.kind = EVENT_NODE_SWITCHED;
    event.build.is_enabled = ((const cuGraphNodeSetEnabled_params *)call->parameters)->isEnabled;
    if (leave_edit(call))
        queue_push(&event);
}

/* cuda.h maps these names to their newest version. */
#undef cuGraphInstantiate
#undef cuGraphExecUpdate
#undef cuGraphExecKernelNodeSetParams

#define EDIT(call, handler, parameters)                                                       \
    {                                                                                         \
        CALL(call), hold_records, handler, .object = ARGUMENT(call, parameters), BUILDS_GRAPH \
    }

const struct hook graph_exec_hooks[] = {
    {CALL(cuGraphInstantiate), enter_instantiate, on_instantiate, BUILDS_GRAPH},
    {CALL(cuGraphInstantiate_v2), enter_instantiate, on_instantiate, BUILDS_GRAPH},
    {CALL(cuGraphInstantiateWithFlags), enter_instantiate, on_instantiate,
     .object = ARGUMENT(cuGraphInstantiateWithFlags, flags), BUILDS_GRAPH},
    {CALL(cuGraphInstantiateWithParams), enter_instantiate_with_params, on_instantiate,
     .object = ARGUMENT(cuGraphInstantiateWithParams, instantiateParams), BUILDS_GRAPH},
    {CALL(cuGraphExecUpdate), enter_update, on_update,
     .object = ARGUMENT(cuGraphExecUpdate_v2, hGraphExec), BUILDS_GRAPH},
    {CALL(cuGraphExecUpdate_v2), enter_update, on_update,
     .object = ARGUMENT(cuGraphExecUpdate_v2, hGraphExec), BUILDS_GRAPH},
    {CALL(cuGraphExecDestroy), hold_records, api_call_end_hold},
    {CALL(cuGraphUpload), enter_upload, on_upload, .object = ARGUMENT(cuGraphUpload, hGraph)},
    EDIT(cuGraphExecKernelNodeSetParams, on_set_first_kernel, nodeParams),
    EDIT(cuGraphExecKernelNodeSetParams_v2, on_set_kernel, nodeParams),
    EDIT(cuGraphExecMemcpyNodeSetParams, on_set_copy, copyParams),
    EDIT(cuGraphExecMemsetNodeSetParams, on_set_memset, memsetParams),
    EDIT(cuGraphExecBatchMemOpNodeSetParams, on_set_batch, nodeParams),
    EDIT(cuGraphExecExternalSemaphoresSignalNodeSetParams, on_set_signals, nodeParams),
    EDIT(cuGraphExecExternalSemaphoresWaitNodeSetParams, on_set_waits, nodeParams),
    {CALL(cuGraphExecEventRecordNodeSetEvent), hold_records, on_set_event,
     .variant = VARIANT_EVENT_RECORD, BUILDS_GRAPH},
    {CALL(cuGraphExecEventWaitNodeSetEvent), hold_records, on_set_event,
     .variant = VARIANT_EVENT_WAIT, BUILDS_GRAPH},
    EDIT(cuGraphExecNodeSetParams, on_set_any, nodeParams),
    {CALL(cuGraphExecChildGraphNodeSetParams), hold_records, on_set_child, BUILDS_GRAPH},
    {CALL(cuGraphNodeSetEnabled), hold_records, on_set_enabled, BUILDS_GRAPH},
    {0},
};
