#include "source/cupti/activity/foreign_client.h"

#include "source/cupti/activity/buffers.h"

#include <stdatomic.h>

enum {
    /* A launch that races with a pause has no record either. */
    MAX_MISSES = 2
};

static _Atomic(CUpti_SubscriberHandle) subscriber;

/* A period lasts until the flush thread has seen a launch that began and ended within it. */
static atomic_uint current_period = 1, period_with_launch;

/* Flush thread only. */
static struct buffer_usage usage_at_start;
static unsigned miss_count;

void foreign_client_watch(CUpti_SubscriberHandle ours)
{
    atomic_store(&subscriber, ours);
}

bool foreign_client_has_finalized(void)
{
    CUpti_SubscriberHandle ours = atomic_load(&subscriber);
    uint32_t is_enabled = false;
    return ours &&
           (cupti.cuptiGetCallbackState(&is_enabled, ours, CUPTI_CB_DOMAIN_DRIVER_API,
                                        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel) != CUPTI_SUCCESS ||
            !is_enabled);
}

unsigned foreign_client_before_launch(void)
{
    return atomic_load(&current_period);
}

void foreign_client_after_launch(unsigned period)
{
    if (atomic_load_explicit(&period_with_launch, memory_order_relaxed) != period)
        atomic_store(&period_with_launch, period);
}

bool foreign_client_has_taken_over(void)
{
    if (miss_count < MAX_MISSES &&
        atomic_load(&period_with_launch) == atomic_load(&current_period)) {
        struct buffer_usage usage = buffers_usage();
        bool has_grown = usage.callback_count != usage_at_start.callback_count ||
                         usage.filled_bytes > usage_at_start.filled_bytes;
        miss_count = has_grown ? 0 : miss_count + 1;
        usage_at_start = usage;
        atomic_fetch_add(&current_period, 1);
    }
    return miss_count == MAX_MISSES;
}
