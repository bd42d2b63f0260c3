#include "source/cupti/window/quiet.h"

#include "base/clock.h"
#include "source/cupti/api_call.h"

#include <sys/param.h>

#define POLL_NS (MILLISECOND_NS / 20)
#define FIRST_WAIT_NS (20 * MILLISECOND_NS) /* in one call, for the work that was queued */
#define MIN_HOLD_NS (20 * MILLISECOND_NS)
#define MAX_QUEUE_NS (2 * SECOND_NS) /* the program is not held to drain a longer queue */

enum {
    MAX_CONTEXTS = 64,
    /* After a hold in vain, the next waits this many times its length, and twice as many after each
     * further one. */
    MIN_BACK_OFF = 10,
    MAX_BACK_OFF = 640,
};

/* An event behind all work that each primary context had at one moment. */
static struct queue_ends {
    CUevent events[MAX_CONTEXTS];
    int count;
    int64_t recorded_ns; /* 0 if there are none */
    unsigned context_release_count;
} ends;

static int64_t closed_ns, retry_ns, back_off = MIN_BACK_OFF;
static size_t least_free_bytes;

/* The events of a context that may be gone can only be abandoned. */
static bool ends_are_valid(const struct driver_gate *gate)
{
    return ends.recorded_ns &&
           ends.context_release_count == atomic_load(&gate->context_release_count);
}

static void ends_drop(const struct driver_gate *gate)
{
    for (int i = 0; i < ends.count && ends_are_valid(gate); i++)
        (void)DRIVER_CALL(destroy_event, ends.events[i]);
    ends = (struct queue_ends){0};
}

static bool end_record(CUdevice device)
{
    unsigned flags;
    int is_active = false;
    CUcontext context, popped;
    if (!DRIVER_CALL(get_primary_state, device, &flags, &is_active))
        return false;
    if (!is_active)
        return true;
    if (!DRIVER_CALL(retain_primary, &context, device))
        return false;
    bool is_recorded = false;
    if (DRIVER_CALL(push_context, context)) {
        CUevent *event = &ends.events[ends.count];
        is_recorded = DRIVER_CALL(create_event, event, CU_EVENT_DISABLE_TIMING);
        ends.count += is_recorded;
        is_recorded = is_recorded && DRIVER_CALL(record_context_event, context, *event);
        size_t free_bytes, total_bytes;
        if (DRIVER_CALL(get_free_memory, &free_bytes, &total_bytes))
            least_free_bytes = MIN(least_free_bytes, free_bytes);
        (void)DRIVER_CALL(pop_context, &popped);
    }
    return DRIVER_CALL(release_primary, device) && is_recorded;
}

/* These two need a closed gate with an exclusive_count of 0. */
static bool ends_record(const struct driver_gate *gate)
{
    ends_drop(gate);
    ends.recorded_ns = clock_now_ns();
    ends.context_release_count = atomic_load(&gate->context_release_count);
    least_free_bytes = SIZE_MAX;
    int count = 0;
    bool is_recorded = DRIVER_CALL(get_device_count, &count) && count <= MAX_CONTEXTS;
    CUdevice device;
    for (int i = 0; i < count && is_recorded; i++)
        is_recorded = DRIVER_CALL(get_device, &device, i) && end_record(device);
    if (!is_recorded)
        ends_drop(gate);
    return is_recorded;
}

/* After a fault of the GPU they never are. */
static bool ends_are_reached(void)
{
    for (int i = 0; i < ends.count; i++)
        if (!DRIVER_CALL(query_event, ends.events[i]))
            return false;
    return true;
}

/* Looks once, and leaves the gate closed if the work that was queued has ended. */
static bool close_if_queue_ends(struct driver_gate *gate)
{
    closed_ns = clock_now_ns();
    gate->close();
    if (!atomic_load(&gate->exclusive_count) && (ends_are_valid(gate) || ends_record(gate)) &&
        ends_are_reached())
        return true;
    gate->open();
    return false;
}

static bool drain(const struct driver_gate *gate, int64_t deadline_ns)
{
    while (gate->is_busy()) {
        if (clock_now_ns() > deadline_ns)
            return false;
        eventcount_sleep(POLL_NS);
    }
    if (!ends_record(gate))
        return false;
    while (!ends_are_reached() && clock_now_ns() <= deadline_ns)
        eventcount_sleep(POLL_NS);
    bool is_idle = ends_are_reached();
    ends_drop(gate);
    return is_idle;
}

static bool try_quiet(struct driver_gate *gate)
{
    int64_t deadline_ns = clock_now_ns() + (ends.recorded_ns ? 0 : FIRST_WAIT_NS);
    while (!close_if_queue_ends(gate)) {
        if (clock_now_ns() > deadline_ns)
            return false;
        for (int i = 0; i < 4; i++)
            eventcount_sleep(POLL_NS);
    }
    int64_t queue_ns = closed_ns - MIN(ends.recorded_ns, closed_ns);
    ends_drop(gate);
    if (queue_ns <= MAX_QUEUE_NS && drain(gate, closed_ns + MIN_HOLD_NS + 2 * queue_ns)) {
        back_off = MIN_BACK_OFF;
        return true;
    }
    retry_ns = clock_now_ns() + back_off * quiet_held_ns();
    back_off = MIN(2 * back_off, MAX_BACK_OFF);
    quiet_end(gate);
    return false;
}

bool quiet_begin(struct driver_gate *gate)
{
    if (clock_now_ns() < retry_ns)
        return false;
    call_state.is_querying = true;
    bool is_quiet = try_quiet(gate);
    call_state.is_querying = false;
    return is_quiet;
}

void quiet_end(struct driver_gate *gate)
{
    gate->open();
}

size_t quiet_free_bytes(void)
{
    return least_free_bytes;
}

int64_t quiet_held_ns(void)
{
    return clock_now_ns() - closed_ns;
}
