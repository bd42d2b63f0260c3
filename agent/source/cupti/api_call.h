/* A driver call that the agent watches. The runtime API is not watched: it calls the driver's. */
#ifndef AGENT_SOURCE_CUPTI_API_CALL_H
#define AGENT_SOURCE_CUPTI_API_CALL_H

#include "event/event.h"
#include "source/cupti/library.h"

#include <stddef.h>
#include <string.h>

/* The place of an argument in a call's parameters, plus one, so that 0 can mean none. */
typedef uint16_t argument;

#define ARGUMENT(call, member) (offsetof(call##_params, member) + 1)

struct call;

struct hook {
    CUpti_CallbackId id;
    CUpti_CallbackId per_thread_id; /* of its _ptsz or _ptds twin, which has the same parameters */
    void (*on_enter)(const struct call *call);
    void (*on_exit)(const struct call *call); /* also when the call failed */
    argument stream;                          /* none for the default stream */

    /* For handlers that serve several calls. */
    argument object, size, height;
    uint8_t unit_bytes;
    enum variant variant;
    enum memory_kind memory;
};

#define ID(call) CUPTI_DRIVER_TRACE_CBID_##call
#define ONLY(call) .id = ID(call), .per_thread_id = 0
#define WITH_PTSZ(call) .id = ID(call), .per_thread_id = ID(call##_ptsz)
#define WITH_PTDS(call) .id = ID(call), .per_thread_id = ID(call##_ptds)

/* Each ends with an entry whose id is 0. */
extern const struct hook launch_hooks[], transfer_hooks[], memory_hooks[], order_hooks[],
    capture_hooks[], executable_hooks[];

struct call {
    const struct hook *hook;
    const CUpti_CallbackData *data;
    const void *parameters;
    bool is_per_thread;
    CUresult result; /* at the exit */
};

/* What a thread carries from a call's entry to its exit. Driver calls do not nest. */
extern _Thread_local struct caller {
    int64_t start_ns;
    unsigned rival_period;
    bool is_traced;
    bool has_made_node; /* so the call was captured, not run */
    bool is_querying;   /* the calls are our own */
    enum launch_detail detail;
    uint32_t context_id; /* the last one seen, with its device */
    int32_t device;
} caller;

static inline uint64_t handle_of(const void *pointer)
{
    return (uintptr_t)pointer;
}

/* An argument of eight bytes: a handle, an address or a size. */
static inline uint64_t call_argument(const struct call *call, argument place)
{
    uint64_t value = 0;
    if (place)
        memcpy(&value, (const char *)call->parameters + place - 1, sizeof value);
    return value;
}

static inline const void *call_pointer(const struct call *call, argument place)
{
    return (const void *)(uintptr_t)call_argument(call, place);
}

/* The handle or address that a successful call has stored through an argument. */
static inline uint64_t call_output(const struct call *call, argument place)
{
    uint64_t value = 0;
    if (call_pointer(call, place))
        memcpy(&value, call_pointer(call, place), sizeof value);
    return value;
}

/* The stream that the hook names, or the one with this handle. */
struct stream_ref call_stream(const struct call *call);
struct stream_ref call_stream_of(const struct call *call, uint64_t handle);

/* Entry handlers: for a call that is timed, and for one that launches eager work. */
void call_note_start(const struct call *call);
void call_enter_work(const struct call *call);

/* Must follow call_enter_work(), at the exit. True if the call launched work that is traced. */
bool call_leave_work(const struct call *call);

/* An event for that work, on the hook's stream. */
struct event call_work(const struct call *call, struct operation operation);

/* Queues a sync, an allocation, a free or a host function, unless it failed or was captured. */
void call_push_host_call(const struct call *call, struct operation operation, uint64_t object);

#endif
