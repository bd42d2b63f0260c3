#include "source/cupti/callbacks.h"

#include "queue/queue.h"
#include "source/cupti/api_call.h"
#include "source/cupti/hooks/graph_hooks.h"
#include "source/cupti/hooks/module_hooks.h"
#include "source/cupti/sampling/pc_sampling.h"

#include <errno.h>

static const struct hook *hooks_by_id[CUPTI_DRIVER_TRACE_CBID_SIZE];

/* Such a handler reads a whole graph or image, which can take longer than the call did. */
static void leave_span(const struct api_call *call)
{
    api_call_push_span(call->hook->cause, call_state.span_start_ns);
    call_state.span_start_ns = 0;
    int64_t returned_ns = clock_now_ns();
    call->hook->on_exit(call);
    api_call_push_span(SPAN_TRACER, returned_ns);
}

static void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData *data)
{
    const struct hook *hook = id < CUPTI_DRIVER_TRACE_CBID_SIZE ? hooks_by_id[id] : NULL;
    if (!hook)
        return;
    struct api_call call = {hook, data, data->functionParams, id == hook->per_thread_id};
    if (data->callbackSite == CUPTI_API_ENTER) {
        if (hook->on_enter)
            hook->on_enter(&call);
        if (hook->is_span)
            call_state.span_start_ns = clock_now_ns();
        return;
    }
    call.result = *(const CUresult *)data->functionReturnValue;
    if (hook->is_span && call_state.span_start_ns)
        leave_span(&call);
    else if (hook->on_exit)
        hook->on_exit(&call);
    if (call.result != CUDA_SUCCESS)
        capture_note_failed_call(&call);
}

static void on_resource(CUpti_CallbackId id, const CUpti_ResourceData *data)
{
    if (id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
        pc_sampling_add_context(data->context);
    } else if (id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
        pc_sampling_remove_context(data->context);
        queue_push(&(struct event){EVENT_CONTEXT_DESTROYED, .object = {handle_of(data->context)}});
    } else if (!data->resourceDescriptor) {
        return;
    } else if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED) {
        module_hooks_on_loaded(data->resourceDescriptor);
    } else if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING) {
        module_hooks_on_unloading(data->resourceDescriptor);
    } else {
        graphs_on_resource(id, data->resourceDescriptor);
    }
}

void CUPTIAPI callbacks_dispatch(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                 const void *data)
{
    (void)unused;
    if (!data || call_state.is_querying)
        return;
    int host_errno = errno;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        on_driver_call(id, data);
    else if (domain == CUPTI_CB_DOMAIN_RESOURCE)
        on_resource(id, data);
    errno = host_errno;
}

/* A CUPTI older than our headers refuses the ids of calls that it does not know. */
static void enable_hook(CUpti_SubscriberHandle subscriber, const struct hook *hook,
                        CUpti_CallbackId id)
{
    hooks_by_id[id] = hook;
    cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, id);
}

static bool enable_resource(CUpti_SubscriberHandle subscriber, CUpti_CallbackId id)
{
    return cupti.cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE, id) == CUPTI_SUCCESS;
}

void callbacks_enable(CUpti_SubscriberHandle subscriber)
{
    static const CUpti_CallbackId resources[] = {
        CUPTI_CBID_RESOURCE_CONTEXT_CREATED,        CUPTI_CBID_RESOURCE_MODULE_LOADED,
        CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_GRAPH_DESTROY_STARTING, CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED,
        CUPTI_CBID_RESOURCE_GRAPHNODE_CLONED,       CUPTI_CBID_RESOURCE_GRAPHNODE_DESTROY_STARTING,
        CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED,      CUPTI_CBID_RESOURCE_GRAPHEXEC_DESTROY_STARTING,
    };
    static const struct hook *const tables[] = {launch_hooks, transfer_hooks, memory_hooks,
                                                order_hooks,  capture_hooks,  graph_exec_hooks,
                                                module_hooks};

    for (size_t i = 0; i < sizeof resources / sizeof *resources; i++)
        if (!enable_resource(subscriber, resources[i]))
            queue_push_diagnostic(DIAGNOSTIC_CUPTI_ERROR, 1, "CUPTI refused a resource callback");
    graph_exec_hooks_expect_node_updates(cupti.version >= FIRST_CUPTI_WITH_UPDATES &&
                                         enable_resource(subscriber, RESOURCE_GRAPH_NODE_UPDATED));

    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        for (const struct hook *hook = tables[i]; hook->id; hook++) {
            enable_hook(subscriber, hook, hook->id);
            if (hook->per_thread_id)
                enable_hook(subscriber, hook, hook->per_thread_id);
        }
    }
}
