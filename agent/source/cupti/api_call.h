/* A driver call that the agent watches. The runtime API is not watched: it calls the driver's. */
#ifndef AGENT_SOURCE_CUPTI_API_CALL_H
#define AGENT_SOURCE_CUPTI_API_CALL_H

#include "event/event.h"
#include "source/cupti/activity/activity_control.h"
#include "source/cupti/library.h"

#include <stddef.h>
#include <string.h>

/* The place of an argument in a call's parameters, plus one, so that 0 can mean none. */
typedef uint16_t argument;

#define ARGUMENT(call, member) (offsetof(call##_params, member) + 1)

/* The same for a call of newer_calls.h. */
#define NEWER_ARGUMENT(call, member) (offsetof(struct call##_arguments, member) + 1)

struct api_call;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the tables fill it by position */
struct hook {
    const char *name; /* the hook also serves its _ptsz or _ptds form */
    void (*on_enter)(const struct api_call *call);
    void (*on_exit)(const struct api_call *call); /* also when the call failed */
    argument stream;                              /* none for the default stream */

    /* For handlers that serve several calls. */
    argument object, size, height;
    uint8_t unit_bytes;
    enum variant variant;
    enum memory_kind memory;

    bool is_span; /* its time is recorded under `cause`, and that of on_exit as the tracer's */
    enum span_cause cause;
};

#define BUILDS_GRAPH .is_span = true, .cause = SPAN_GRAPH_BUILD
#define LOADS_CODE .is_span = true, .cause = SPAN_COMPILE

/* Calls are found by name in the CUPTI that is loaded, which may be newer than our headers. */
#define CALL(call) .name = #call

/* Each ends with an entry that has no name. */
extern const struct hook launch_hooks[], transfer_hooks[], memory_hooks[], order_hooks[],
    value_hooks[], context_hooks[], capture_hooks[], graph_exec_hooks[];

struct api_call {
    const struct hook *hook;
    const CUpti_CallbackData *data;
    const void *parameters;
    bool is_per_thread;
    CUresult result; /* at the exit */
};

/* What a thread carries from a call's entry to its exit. Driver calls do not nest. */
extern _Thread_local struct call_state {
    int64_t start_ns;
    int64_t span_start_ns; /* 0 outside a call whose hook is_span */
    unsigned foreign_client_period;
    enum records_hold records;
    uint16_t site;       /* of a call that is timed */
    bool has_made_node;  /* so the call was captured, not run */
    bool is_querying;    /* the driver calls are our own: ignore them */
    uint32_t context_id; /* the last one seen, with its device */
    int32_t device;
    CUcontext green_context; /* if one is current, as callbacks then name the primary context */

    /* With has_made_node. */
    CUgraph graph;
    CUgraphNode only_node; /* NULL if it made several */
} call_state;

static inline uint64_t handle_of(const void *pointer)
{
    return (uintptr_t)pointer;
}

/* An argument of eight bytes: a handle, an address or a size. */
static inline uint64_t api_call_argument(const struct api_call *call, argument position)
{
    uint64_t value = 0;
    if (position)
        memcpy(&value, (const char *)call->parameters + position - 1, sizeof value);
    return value;
}

static inline const void *api_call_pointer(const struct api_call *call, argument position)
{
    return (const void *)(uintptr_t)api_call_argument(call, position);
}

/* The handle or address that a successful call has stored through an argument. */
static inline uint64_t api_call_output(const struct api_call *call, argument position)
{
    uint64_t value = 0;
    if (api_call_pointer(call, position))
        memcpy(&value, api_call_pointer(call, position), sizeof value);
    return value;
}

/* The stream that the hook names, or the one with this handle. */
struct stream_ref api_call_stream(const struct api_call *call);
struct stream_ref api_call_stream_of(const struct api_call *call, uint64_t handle);

/* Entry handlers: for a call that is timed, and for one that launches eager work. */
void api_call_note_start(const struct api_call *call);
void api_call_enter_work(const struct api_call *call);

/* An exit handler: ends the hold in call_state.records, if there is one. */
void api_call_end_hold(const struct api_call *call);

/* Must follow api_call_enter_work(), at the exit. True if the call launched work that is traced. */
bool api_call_leave_work(const struct api_call *call);

/* An event for that work, on the hook's stream. */
struct event api_call_work(const struct api_call *call, struct operation operation);

/* Queues a sync, an allocation, a free or a host function, unless it failed or was captured. */
void api_call_push_host_call(const struct api_call *call, struct operation operation,
                             uint64_t object);

/* Queues the host's time from `start_ns` until now. */
void api_call_push_span(enum span_cause cause, int64_t start_ns);

#endif
