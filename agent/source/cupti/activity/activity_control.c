#include "source/cupti/activity/activity_control.h"

#include "queue/queue.h"
#include "source/cupti/library.h"
#include "source/cupti/version.h"

#include <pthread.h>
#include <sys/param.h>

/* While another thread launches this often, switching would cost more than it saves. */
#define QUIET_NS (100 * MILLISECOND_NS)
#define FIRST_TURN_NS (50 * MILLISECOND_NS)
#define MAX_POLL_NS (5 * MILLISECOND_NS)

enum {
    ON_TIME_PER_WAIT = 20
};

static struct replay_sampling sampling;
static atomic_bool is_recording, is_exiting;
static atomic_bool may_be_off; /* if false, a new hold need not take the lock */
static atomic_uint hold_count, off_hold_count, enable_count;
static atomic_uint_fast64_t slot_count;

/* The last thread to launch eager work, and when another last did. */
static _Thread_local char this_thread;
static _Atomic(const char *) last_launcher;
static atomic_int_fast64_t last_launch_ns, other_launch_ns;

/* Guards these, and all switching. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool are_records_on, is_relinquished, has_reported_failure, has_reported_keeping;
static int64_t keep_on_until_ns;

static void check(CUptiResult result)
{
    if (result == CUPTI_SUCCESS || has_reported_failure)
        return;
    has_reported_failure = true;
    queue_push_diagnostic(DIAGNOSTIC_CUPTI_ERROR, 1, "switching CUPTI's records gave %s",
                          library_error_name(result));
}

static void report_keeping(const char *reason)
{
    if (!has_reported_keeping && !atomic_load(&is_exiting))
        queue_push_diagnostic(DIAGNOSTIC_RECORDS_KEPT_ON, 1, "%s", reason);
    has_reported_keeping = true;
}

/* Calls that always overlap end only if the lock keeps further ones from beginning, but a copy may
 * be waiting for just such a call. So the lock is kept and left free in turns of growing length.
 * Afterwards the records stay on for long enough that waits are a small part of the time. */
static void await_off_holds(void)
{
    int64_t start_ns = clock_now_ns(), waited_ns = 0, turn_end_ns = FIRST_TURN_NS;
    bool admits_calls = false;
    while (atomic_load(&off_hold_count) && !are_records_on && waited_ns < MAX_SWITCH_WAIT_NS) {
        if (waited_ns >= turn_end_ns) {
            admits_calls = !admits_calls;
            turn_end_ns = 2 * waited_ns;
        }
        if (admits_calls)
            pthread_mutex_unlock(&lock);
        eventcount_sleep(MIN(waited_ns / 4, MAX_POLL_NS));
        if (admits_calls)
            pthread_mutex_lock(&lock);
        waited_ns = clock_now_ns() - start_ns;
    }
    if (waited_ns >= MAX_SWITCH_WAIT_NS)
        report_keeping("switching them on waited 10 s for a call of another thread");
    keep_on_until_ns = MAX(keep_on_until_ns, start_ns + ON_TIME_PER_WAIT * waited_ns);
}

static void switch_kind(CUpti_ActivityKind kind, bool is_on)
{
    check(is_on ? cupti.cuptiActivityEnable(kind) : cupti.cuptiActivityDisable(kind));
}

static void switch_records(bool is_on)
{
    if (is_on && !are_records_on && !is_relinquished)
        await_off_holds();
    if (is_on != are_records_on && !is_relinquished) {
        are_records_on = is_on;
        atomic_fetch_add(&enable_count, is_on);
        switch_kind(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, is_on);
        switch_kind(CUPTI_ACTIVITY_KIND_MEMCPY, is_on);
        if (version_allows_peer_copy_records(cupti.version))
            switch_kind(CUPTI_ACTIVITY_KIND_MEMCPY2, is_on);
        switch_kind(CUPTI_ACTIVITY_KIND_MEMSET, is_on);
    }
    atomic_store(&may_be_off, !are_records_on);
}

/* A waiting hold would miss the moment between two calls, so the second one switches for it. */
static void enable_if_awaited(void)
{
    if (atomic_load(&hold_count) && !atomic_load(&off_hold_count))
        switch_records(true);
}

static bool may_disable(void)
{
    if (atomic_load(&hold_count) || atomic_load(&off_hold_count) ||
        clock_now_ns() < keep_on_until_ns)
        return false;
    if (is_relinquished || version_allows_disabling_records(cupti.version))
        return true;
    report_keeping("13.0 can deadlock before Update 1; GRAPHAGENT_CUPTI can name another");
    return false;
}

/* A Dekker handshake: this sets `may_be_off` and then reads `hold_count`, and
 * activity_control_hold() does the reverse, so at least one sees the other. */
static bool disable_unless_held(void)
{
    atomic_store(&may_be_off, true);
    switch_records(are_records_on && !may_disable());
    return !are_records_on;
}

void activity_control_start(struct replay_sampling wanted)
{
    sampling = wanted;
    atomic_store(&may_be_off, true);
    if (sampling.mode == MODE_GRAPH) /* it stays on in a pause, as it cannot be switched on late */
        switch_kind(CUPTI_ACTIVITY_KIND_GRAPH_TRACE, true);
}

struct replay_sampling activity_control_sampling(void)
{
    return sampling;
}

void activity_control_set_recording(bool is_on)
{
    pthread_mutex_lock(&lock);
    if (is_on) {
        switch_records(true);
        atomic_store(&is_recording, true);
    } else {
        /* The full mode does not count eager work's slots, so assume that all were reused. */
        activity_control_take_slots(SAFE_SLOT_DISTANCE);
        atomic_store(&is_recording, false);
        disable_unless_held();
    }
    pthread_mutex_unlock(&lock);
}

bool activity_control_is_recording(void)
{
    return atomic_load(&is_recording);
}

void activity_control_relinquish(void)
{
    pthread_mutex_lock(&lock);
    is_relinquished = true;
    pthread_mutex_unlock(&lock);
}

void activity_control_hold(void)
{
    atomic_fetch_add(&hold_count, 1);
    if (!atomic_load(&may_be_off))
        return;
    pthread_mutex_lock(&lock);
    switch_records(true);
    pthread_mutex_unlock(&lock);
}

void activity_control_release(void)
{
    if (atomic_fetch_sub(&hold_count, 1) != 1 || atomic_load(&is_recording))
        return;
    pthread_mutex_lock(&lock);
    if (!atomic_load(&is_recording))
        disable_unless_held();
    pthread_mutex_unlock(&lock);
}

void activity_control_restart(void)
{
    pthread_mutex_lock(&lock);
    are_records_on = false;
    switch_records(true);
    pthread_mutex_unlock(&lock);
}

static void note_eager_launch(void)
{
    if (atomic_exchange(&last_launcher, &this_thread) != &this_thread)
        atomic_store(&other_launch_ns, atomic_load(&last_launch_ns));
    atomic_store(&last_launch_ns, clock_now_ns());
}

static bool other_thread_launched_recently(void)
{
    bool is_own = atomic_load(&last_launcher) == &this_thread;
    return clock_now_ns() - atomic_load(is_own ? &other_launch_ns : &last_launch_ns) < QUIET_NS;
}

bool activity_control_try_hold_off(void)
{
    pthread_mutex_lock(&lock);
    enable_if_awaited();
    bool is_allowed = !atomic_load(&is_recording) ||
                      (sampling.mode == MODE_SAMPLE && !other_thread_launched_recently());
    bool is_off = is_allowed && disable_unless_held();
    if (is_off)
        atomic_fetch_add(&off_hold_count, 1);
    pthread_mutex_unlock(&lock);
    return is_off;
}

enum records_hold activity_control_hold_as_is(void)
{
    pthread_mutex_lock(&lock);
    enable_if_awaited();
    enum records_hold hold = are_records_on ? HOLD_ON : HOLD_OFF;
    atomic_fetch_add(are_records_on ? &hold_count : &off_hold_count, 1);
    pthread_mutex_unlock(&lock);
    return hold;
}

unsigned activity_control_enable_count(void)
{
    return atomic_load(&enable_count);
}

uint64_t activity_control_take_slots(uint64_t count)
{
    return atomic_fetch_add(&slot_count, count);
}

enum records_hold activity_control_begin_exit(void)
{
    atomic_store(&is_exiting, true);
    enum records_hold hold = activity_control_hold_as_is();
    if (hold == HOLD_ON)
        return hold;
    activity_control_end_hold(hold);
    return HOLD_NONE;
}

enum records_hold activity_control_enter_eager(void)
{
    if (!atomic_load(&is_recording) && atomic_load(&is_exiting))
        return HOLD_NONE;
    if (!atomic_load(&is_recording) && activity_control_try_hold_off())
        return HOLD_OFF;
    bool is_stored = atomic_load(&is_recording); /* that may have waited for a start */
    if (!is_stored || sampling.mode == MODE_SAMPLE) {
        note_eager_launch();
        activity_control_take_slots(1);
    }
    activity_control_hold();
    return is_stored ? HOLD_ON_FOR_TRACE : HOLD_ON;
}

void activity_control_end_hold(enum records_hold hold)
{
    if (hold == HOLD_OFF)
        atomic_fetch_sub(&off_hold_count, 1);
    else if (hold != HOLD_NONE)
        activity_control_release();
}
