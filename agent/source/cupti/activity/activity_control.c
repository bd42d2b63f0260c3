#include "source/cupti/activity/activity_control.h"

#include "queue/queue.h"
#include "source/cupti/library.h"

#include <pthread.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* While another thread launches this often, switching would cost more than it saves. */
#define QUIET_NS (100 * MILLISECOND_NS)

struct replay_count {
    uint64_t exec, count;
    bool is_always_traced;
    UT_hash_handle hh;
};

static struct replay_sampling sampling;
static atomic_bool is_recording, is_skipping;
static atomic_uint launches_in_progress;

/* The last thread to launch eager work, and when another last did. */
static _Thread_local char this_thread;
static _Atomic(const char *) last_launcher;
static atomic_int_fast64_t last_launch_ns, other_launch_ns;

/* Guards these, and all switching. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool are_records_on, is_relinquished, has_reported_failure;
static unsigned builds_in_progress;

/* CUPTI is never called under this one, as the driver may hold its own locks when it tells us of an
 * executable's end. */
static pthread_mutex_t counts_lock = PTHREAD_MUTEX_INITIALIZER;
static struct replay_count *replay_counts;

static void check(CUptiResult result)
{
    if (result == CUPTI_SUCCESS || has_reported_failure)
        return;
    has_reported_failure = true;
    queue_push_diagnostic(DIAGNOSTIC_CUPTI_ERROR, 1, "switching CUPTI's records gave %s",
                          library_error_name(result));
}

static void switch_records(bool is_on)
{
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
        CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
    if (is_on == are_records_on || is_relinquished)
        return;
    are_records_on = is_on;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        check(is_on ? cupti.cuptiActivityEnable(kinds[i]) : cupti.cuptiActivityDisable(kinds[i]));
}

void activity_control_start(struct replay_sampling wanted)
{
    sampling = wanted;
    if (sampling.mode == MODE_GRAPH) /* it stays on in a pause, as it cannot be switched on late */
        check(cupti.cuptiActivityEnable(CUPTI_ACTIVITY_KIND_GRAPH_TRACE));
}

/* A launch that races with this is seen either whole, or as a record that fell in the pause. */
void activity_control_set_recording(bool is_on)
{
    pthread_mutex_lock(&lock);
    if (!is_on)
        atomic_store(&is_recording, false);
    switch_records(is_on || builds_in_progress);
    atomic_store(&is_skipping, false);
    atomic_store(&is_recording, is_on);
    pthread_mutex_unlock(&lock);
}

void activity_control_close(void)
{
    atomic_store(&is_recording, false);
}

void activity_control_relinquish(void)
{
    pthread_mutex_lock(&lock);
    is_relinquished = true;
    pthread_mutex_unlock(&lock);
}

static void stop_skipping(void)
{
    switch_records(atomic_load(&is_recording) || builds_in_progress);
    atomic_store(&is_skipping, false);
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

bool activity_control_enter(void)
{
    if (!atomic_load_explicit(&is_recording, memory_order_relaxed))
        return false;
    if (sampling.mode != MODE_SAMPLE)
        return true;
    note_eager_launch();
    atomic_fetch_add(&launches_in_progress, 1);
    if (atomic_load(&is_skipping)) {
        pthread_mutex_lock(&lock);
        stop_skipping();
        pthread_mutex_unlock(&lock);
    }
    return true;
}

void activity_control_leave(void)
{
    if (sampling.mode == MODE_SAMPLE)
        atomic_fetch_sub(&launches_in_progress, 1);
}

static struct replay_count *replay_count_of(uint64_t exec)
{
    struct replay_count *entry;
    HASH_FIND(hh, replay_counts, &exec, sizeof exec, entry);
    return entry;
}

/* NULL if out of memory. */
static struct replay_count *replay_count_add(uint64_t exec)
{
    struct replay_count *entry = replay_count_of(exec);
    if (entry || !(entry = calloc(1, sizeof *entry)))
        return entry;
    entry->exec = exec;
    HASH_ADD(hh, replay_counts, exec, sizeof exec, entry);
    if (entry->hh.tbl)
        return entry;
    free(entry);
    return NULL;
}

static bool is_turn_to_trace(uint64_t exec)
{
    pthread_mutex_lock(&counts_lock);
    struct replay_count *entry = replay_count_add(exec);
    bool is_turn = !entry || entry->is_always_traced || entry->count++ % sampling.period == 0;
    pthread_mutex_unlock(&counts_lock);
    return is_turn;
}

void activity_control_always_trace(uint64_t exec)
{
    if (sampling.mode != MODE_SAMPLE)
        return;
    pthread_mutex_lock(&counts_lock);
    struct replay_count *entry = replay_count_add(exec);
    if (entry)
        entry->is_always_traced = true;
    pthread_mutex_unlock(&counts_lock);
}

/* The flag goes up before the count is read, and activity_control_enter() does the reverse, so one
 * of the two always sees the other. */
static bool try_to_skip(void)
{
    atomic_store(&is_skipping, true);
    if (atomic_load(&launches_in_progress) || builds_in_progress ||
        other_thread_launched_recently())
        return false;
    switch_records(false);
    return true;
}

bool activity_control_enter_replay(uint64_t exec, enum launch_detail *detail)
{
    if (!atomic_load_explicit(&is_recording, memory_order_relaxed))
        return false;
    *detail = sampling.mode == MODE_GRAPH ? DETAIL_WHOLE : DETAIL_NODES;
    if (sampling.mode != MODE_SAMPLE)
        return true;

    bool is_turn = is_turn_to_trace(exec);
    pthread_mutex_lock(&lock);
    if (!is_turn && try_to_skip()) {
        *detail = DETAIL_COUNTED;
    } else {
        atomic_fetch_add(&launches_in_progress, 1);
        stop_skipping();
    }
    pthread_mutex_unlock(&lock);
    return true;
}

void activity_control_enter_build(void)
{
    pthread_mutex_lock(&lock);
    builds_in_progress++;
    stop_skipping();
    pthread_mutex_unlock(&lock);
}

void activity_control_leave_build(void)
{
    pthread_mutex_lock(&lock);
    builds_in_progress--;
    stop_skipping();
    pthread_mutex_unlock(&lock);
}

void activity_control_forget_graph_exec(uint64_t exec)
{
    if (sampling.mode != MODE_SAMPLE)
        return;
    pthread_mutex_lock(&counts_lock);
    struct replay_count *entry = replay_count_of(exec);
    if (entry)
        HASH_DEL(replay_counts, entry);
    pthread_mutex_unlock(&counts_lock);
    free(entry);
}
