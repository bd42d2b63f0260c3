/* Calls that order work: streams, events and the host's waits. A handle's destruction is queued at
 * the entry of the call, before another thread can be given the same handle. */
#include "queue/queue.h"
#include "source/cupti/api_call.h"

static void push_order(const struct api_call *call, enum event_kind kind)
{
    if (call->result == CUDA_SUCCESS)
        queue_push(&(struct event){
            kind, .order = {api_call_stream(call), api_call_argument(call, call->hook->object)}});
}

static void push_new_stream(const struct api_call *call, unsigned flags)
{
    if (call->result == CUDA_SUCCESS)
        queue_push(&(struct event){
            .kind = EVENT_STREAM_CREATED,
            .order = {api_call_stream_of(call, api_call_output(call, call->hook->object)),
                      .is_blocking = !(flags & CU_STREAM_NON_BLOCKING)},
        });
}

static void on_create_stream(const struct api_call *call)
{
    push_new_stream(call, ((const cuStreamCreate_params *)call->parameters)->Flags);
}

static void on_create_priority_stream(const struct api_call *call)
{
    push_new_stream(call, ((const cuStreamCreateWithPriority_params *)call->parameters)->flags);
}

static void enter_destroy_stream(const struct api_call *call)
{
    if (api_call_argument(call, call->hook->stream) > STREAM_PER_THREAD)
        push_order(call, EVENT_STREAM_DESTROYED);
}

static void on_record(const struct api_call *call)
{
    push_order(call, EVENT_CUDA_EVENT_RECORDED);
}

static void on_wait(const struct api_call *call)
{
    push_order(call, EVENT_CUDA_EVENT_AWAITED);
}

static void enter_destroy_event(const struct api_call *call)
{
    push_order(call, EVENT_CUDA_EVENT_DESTROYED);
}

static void on_sync(const struct api_call *call)
{
    api_call_push_host_call(call, (struct operation){NODE_SYNC, call->hook->variant},
                            api_call_argument(call, call->hook->object));
}

#define STREAM_AND_EVENT(call) ARGUMENT(call, hStream), ARGUMENT(call, hEvent)

const struct hook order_hooks[] = {
    {ONLY(cuStreamCreate), NULL, on_create_stream, .object = ARGUMENT(cuStreamCreate, phStream)},
    {ONLY(cuStreamCreateWithPriority), NULL, on_create_priority_stream,
     .object = ARGUMENT(cuStreamCreateWithPriority, phStream)},
    {ONLY(cuStreamDestroy_v2), enter_destroy_stream, NULL, ARGUMENT(cuStreamDestroy_v2, hStream)},
    {WITH_PTSZ(cuEventRecord), NULL, on_record, STREAM_AND_EVENT(cuEventRecord)},
    {WITH_PTSZ(cuEventRecordWithFlags), NULL, on_record, STREAM_AND_EVENT(cuEventRecordWithFlags)},
    {WITH_PTSZ(cuStreamWaitEvent), NULL, on_wait, STREAM_AND_EVENT(cuStreamWaitEvent)},
    {ONLY(cuEventDestroy_v2), enter_destroy_event, .object = ARGUMENT(cuEventDestroy_v2, hEvent)},
    {WITH_PTSZ(cuStreamSynchronize), api_call_note_start, on_sync,
     ARGUMENT(cuStreamSynchronize, hStream), .variant = VARIANT_STREAM_SYNC},
    {ONLY(cuEventSynchronize), api_call_note_start, on_sync,
     .object = ARGUMENT(cuEventSynchronize, hEvent), .variant = VARIANT_EVENT_SYNC},
    {ONLY(cuCtxSynchronize), api_call_note_start, on_sync, .variant = VARIANT_CONTEXT_SYNC},
#if CUDA_VERSION >= 13000
    {ONLY(cuCtxSynchronize_v2), api_call_note_start, on_sync,
     .object = ARGUMENT(cuCtxSynchronize_v2, ctx), .variant = VARIANT_CONTEXT_SYNC},
#endif
    {0},
};
