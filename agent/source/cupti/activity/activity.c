#include "source/cupti/activity/activity.h"

#include "queue/queue.h"
#include "source/cupti/activity/activity_control.h"
#include "source/cupti/activity/buffers.h"
#include "source/cupti/activity/foreign_client.h"
#include "source/cupti/activity/records.h"
#include "source/cupti/version.h"

#include <errno.h>

#define RETRY_NS (2 * MILLISECOND_NS)

static atomic_bool has_stopped, expects_late_records;

/* Flush thread only. */
static uint64_t flushed_callback_count;
static int64_t barrier_ns;

/* With no buffer CUPTI drops the record, and counts it. */
static void CUPTIAPI on_buffer_requested(uint8_t **bytes, size_t *size, size_t *max_records)
{
    int host_errno = errno;
    *bytes = buffer_requested();
    *size = *bytes ? BUFFER_BYTES : 0;
    *max_records = 0;
    errno = host_errno;
}

static void CUPTIAPI on_buffer_completed(CUcontext context, uint32_t stream, uint8_t *bytes,
                                         size_t size, size_t used)
{
    (void)context, (void)stream, (void)size;
    int host_errno = errno;
    if (bytes)
        buffer_completed(bytes, used);
    errno = host_errno;
}

CUptiResult activity_start(void)
{
    /* With per-thread buffers, one unfinished kernel hides all that its thread launches later. */
    uint8_t is_per_thread = false;
    size_t size = sizeof is_per_thread;
    CUptiResult sharing = cupti.cuptiActivitySetAttribute(
        CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, &size, &is_per_thread);
    buffers_allow_early_reading(sharing == CUPTI_SUCCESS &&
                                version_allows_early_reading(cupti.version));
    /* Times in the device's memory cannot be fetched after a sticky error. */
    uint8_t is_pinned = true;
    cupti.cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_MEM_ALLOCATION_TYPE_HOST_PINNED, &size,
                                    &is_pinned);
    records_follow_clock();
    return cupti.cuptiActivityRegisterCallbacks(on_buffer_requested, on_buffer_completed);
}

void activity_note_fatal_error(const struct cupti_notice *notice)
{
    has_stopped = true;
    queue_push_diagnostic(DIAGNOSTIC_CUPTI_ERROR, 1, "CUPTI shut itself down after error %d: %s",
                          notice ? (int)notice->result : 0,
                          notice && notice->message ? notice->message : "it gave no reason");
}

bool activity_has_stopped(void)
{
    return has_stopped;
}

void activity_expect_late_records(void)
{
    atomic_store_explicit(&expects_late_records, true, memory_order_relaxed);
}

/* A foreign client now owns CUPTI's records and the buffers that it was handed. */
static void stop_using_cupti(const char *reason)
{
    has_stopped = true;
    activity_control_relinquish();
    queue_push_diagnostic(DIAGNOSTIC_CUPTI_ERROR, 1,
                          "another tool in the program has %s; run without it", reason);
}

static void check_for_takeover(void)
{
    if (!has_stopped && foreign_client_has_taken_over())
        stop_using_cupti("taken CUPTI's records or switched them off, so later work is untimed");
}

static bool flush(uint32_t flags)
{
    if (!has_stopped && foreign_client_has_finalized())
        stop_using_cupti("shut CUPTI down, so later work is unseen");
    if (has_stopped) {
        activity_control_relinquish();
        return false;
    }
    records_follow_clock();
    bool has_flushed = cupti.cuptiActivityFlushAll(flags) == CUPTI_SUCCESS;
    flushed_callback_count = buffers_usage().callback_count;
    size_t dropped = 0;
    if (cupti.cuptiActivityGetNumDroppedRecords(NULL, 0, &dropped) == CUPTI_SUCCESS && dropped)
        queue_push_diagnostic(DIAGNOSTIC_RECORDS_LOST, dropped, "%s", "");
    check_for_takeover();
    return has_flushed && !has_stopped;
}

/* Any call to CUPTI corrupts the heap if it meets another client's cuptiFinalize(), and nothing
 * announces that. So CUPTI is left alone while it has nothing of ours. */
static bool is_flush_useful(void)
{
    struct buffer_usage usage = buffers_usage();
    return usage.is_any_in_use || usage.callback_count != flushed_callback_count ||
           atomic_load_explicit(&expects_late_records, memory_order_relaxed) ||
           records_clock_was_set();
}

static void set_barrier(void)
{
    barrier_ns = clock_now_ns();
    flush_barrier_set();
}

static void push_flushed(int64_t until_ns)
{
    queue_push(&(struct event){EVENT_RECORDS_FLUSHED, .until_ns = until_ns});
}

/* A forced flush loses the duration of all unfinished work, so it is used only when nothing else
 * can bound the memory. */
static void flush_to_barrier(int64_t timeout_ns)
{
    int64_t deadline_ns = clock_now_ns() + timeout_ns;
    while (flush(0)) {
        if (buffers_read_overdue(clock_now_ns()))
            flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        if (flush_barrier_reached() || clock_now_ns() >= deadline_ns)
            break;
        eventcount_sleep(RETRY_NS);
    }
}

bool activity_collect(int64_t timeout_ns)
{
    if (timeout_ns)
        set_barrier();
    if (timeout_ns || is_flush_useful())
        flush_to_barrier(timeout_ns);
    else
        check_for_takeover();
    if (has_stopped)
        return true;
    if (!flush_barrier_reached())
        return false;
    push_flushed(barrier_ns);
    set_barrier();
    return true;
}

void activity_finish(void)
{
    int64_t start_ns = clock_now_ns();
    if (flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED))
        push_flushed(start_ns);
}

void activity_salvage(void)
{
    buffers_drop_untimed(true);
    flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    buffers_drop_untimed(false);
}
