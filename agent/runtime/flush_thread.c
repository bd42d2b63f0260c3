#include "runtime/flush_thread.h"

#include "config/settings.h"
#include "hoststack/python_sampler.h"
#include "queue/deferred_free.h"
#include "queue/deferred_ranges.h"
#include "queue/operator_sampling.h"
#include "queue/queue.h"
#include "queue/recording.h"
#include "runtime/worker.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#define PERIOD_NS (100 * MILLISECOND_NS)
#define RETRY_NS (2 * MILLISECOND_NS) /* at first, while a tracer waits to leave or to come */
#define FLUSH_TIMEOUT_NS (10 * SECOND_NS)
#define EXIT_TIMEOUT_NS (2 * SECOND_NS) /* for kernels that still run when the program ends */
#define TRACER_TIMEOUT_NS (5 * SECOND_NS)
#define SALVAGE_TIMEOUT_NS SECOND_NS /* the caller may have been interrupted inside the tracer */

enum command {
    COMMAND_NOTHING,
    COMMAND_START,
    COMMAND_STOP
};

static struct worker worker;
static struct eventcount wake;
static _Atomic(const struct tracer_ops *) tracer;
static atomic_int pending_command;
static atomic_bool was_flush_whole, must_end_process, must_salvage, is_recording_wanted;

/* Keeps recording_flag, the tracer's state and the order of EVENT_RECORDING consistent. Taken
 * before the tracer's own locks. */
static pthread_mutex_t switch_lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_finished;
static struct windows {
    const struct window_ops *ops; /* NULL if there are none */
    struct window_schedule schedule;
    int64_t content_ns; /* when the tracer last was where the schedule wanted it */
    bool is_away;
} windows;

static void switch_recording(bool is_on)
{
    if (is_on == atomic_load(&recording_flag) || windows.is_away)
        return;
    const struct tracer_ops *attached = has_finished ? NULL : atomic_load(&tracer);
    bool must_hold = attached && is_on;
    if (must_hold) /* first, as work that is launched during its wait gets no records */
        attached->hold_records();
    atomic_store(&recording_flag, is_on);
    if (is_on)
        operator_sampling_restart();
    queue_push(&(struct event){.kind = EVENT_RECORDING, .is_recording = is_on});
    if (attached)
        attached->set_recording(is_on);
    if (must_hold)
        attached->release_records();
}

static void set_away(bool is_away)
{
    windows.is_away = is_away;
    deferred_ranges_enable(is_away);
}

static void follow_schedule(void)
{
    if (windows.schedule.is_open && windows.is_away) {
        enum window_chance chance = windows.ops->come_back();
        set_away(chance != CHANCE_TAKEN);
        window_schedule_note_return(&windows.schedule, chance != CHANCE_NONE, clock_now_ns());
        if (chance == CHANCE_TAKEN)
            window_schedule_count_return(&windows.schedule);
    }
    bool was_recording = recording_is_on();
    switch_recording(windows.schedule.is_open);
    if (!was_recording && recording_is_on()) /* a wait for the records is no part of the window */
        window_schedule_note_return(&windows.schedule, true, clock_now_ns());
}

/* Returns how long the flush thread may sleep. */
static int64_t advance_windows(void)
{
    struct window_schedule *schedule = &windows.schedule;
    int64_t now_ns = clock_now_ns();
    if (window_schedule_needs_tracer(schedule) != windows.is_away)
        windows.content_ns = now_ns;
    window_schedule_observe(schedule, windows.ops->progress(), now_ns);
    if (!schedule->is_open || !windows.is_away) /* else the window is yet to begin */
        window_schedule_advance(schedule, now_ns);
    follow_schedule();

    if (!window_schedule_needs_tracer(schedule) && !windows.is_away) {
        enum window_chance chance = windows.ops->leave();
        set_away(chance == CHANCE_TAKEN);
        if (chance == CHANCE_NONE)
            window_schedule_restore_period(schedule);
    }

    int64_t period_ns = PERIOD_NS;
    if (window_schedule_needs_tracer(schedule) == windows.is_away)
        period_ns = MIN(PERIOD_NS, RETRY_NS + (now_ns - windows.content_ns) / 8);
    return MAX(0, MIN(period_ns, window_schedule_due_ns(schedule) - clock_now_ns()));
}

void flush_thread_set_recording(bool is_on)
{
    pthread_mutex_lock(&switch_lock);
    atomic_store(&is_recording_wanted, is_on);
    if (windows.ops) {
        window_schedule_switch(&windows.schedule, is_on, clock_now_ns());
        follow_schedule();
        eventcount_notify(&wake);
    } else {
        switch_recording(is_on);
    }
    pthread_mutex_unlock(&switch_lock);
}

void flush_thread_end_windows(void)
{
    struct timespec deadline = {time(NULL) + TRACER_TIMEOUT_NS / SECOND_NS};
    if (pthread_mutex_timedlock(&switch_lock, &deadline) != 0)
        return;
    windows.ops = NULL;
    pthread_mutex_unlock(&switch_lock);
}

bool flush_thread_is_recording_wanted(void)
{
    return atomic_load(&is_recording_wanted);
}

void flush_thread_request_recording(bool is_on)
{
    atomic_store(&pending_command, is_on ? COMMAND_START : COMMAND_STOP);
    eventcount_notify(&wake);
}

void flush_thread_attach(const struct tracer_ops *attached, const struct window_ops *window_ops)
{
    pthread_mutex_lock(&switch_lock);
    windows.ops = window_ops;
    windows.schedule =
        window_schedule_new(settings.sampling.window_ms * MILLISECOND_NS,
                            settings.sampling.window_period_ms * MILLISECOND_NS,
                            settings.steady_windows, !recording_is_on(), clock_now_ns());
    attached->set_recording(atomic_load(&recording_flag));
    atomic_store(&tracer, attached);
    pthread_mutex_unlock(&switch_lock);
}

static void finish(const struct tracer_ops *attached)
{
    pthread_mutex_lock(&switch_lock);
    has_finished = true;
    windows.ops = NULL;
    pthread_mutex_unlock(&switch_lock);
    queue_push(&(struct event){.kind = EVENT_DEVICE_DETACHED});
    attached->finish(EXIT_TIMEOUT_NS);
}

/* Sleeps until the next round, waking whenever the Python sampler is due. */
static void end_round(struct work_request request, int64_t period_ns)
{
    worker_end_round(&worker, request, 0);
    for (int64_t left_ns = period_ns; left_ns && eventcount_read(&wake) == request.wake_sequence;) {
        int64_t pause_ns = python_sampler_run();
        if (pause_ns > left_ns)
            pause_ns = left_ns;
        eventcount_wait(&wake, request.wake_sequence, pause_ns);
        left_ns -= pause_ns;
    }
}

static void *run(void *unused)
{
    (void)unused;
    for (;;) {
        struct work_request request = worker_begin_round(&worker);
        const struct tracer_ops *attached = atomic_load(&tracer);
        if (request.is_last) {
            if (attached)
                finish(attached);
            break;
        }
        int command = atomic_exchange(&pending_command, COMMAND_NOTHING);
        if (command != COMMAND_NOTHING)
            flush_thread_set_recording(command == COMMAND_START);
        bool is_whole = true;
        if (request.is_requested && atomic_exchange(&must_salvage, false) && attached)
            attached->salvage();
        else if (attached)
            is_whole = attached->collect(request.is_requested ? FLUSH_TIMEOUT_NS : 0);
        if (request.is_requested)
            atomic_store(&was_flush_whole, is_whole);
        deferred_free_run();
        pthread_mutex_lock(&switch_lock);
        int64_t period_ns = windows.ops ? advance_windows() : PERIOD_NS;
        pthread_mutex_unlock(&switch_lock);
        end_round(request, period_ns);
    }
    worker_exit(&worker);
    if (atomic_load(&must_end_process))
        exit(EXIT_SUCCESS);
    return NULL;
}

/* Linux allows a thread's name 15 characters, one too few for "graphagent-flush". */
bool flush_thread_start(void)
{
    return worker_start(&worker, &wake, "graphagent-poll", 0, run);
}

void flush_thread_reset_after_fork(void)
{
    switch_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    has_finished = false;
    atomic_store(&tracer, NULL);
    windows.ops = NULL;
    set_away(false);
    atomic_store(&pending_command, COMMAND_NOTHING);
    atomic_store(&must_end_process, false);
    atomic_store(&must_salvage, false);
    python_sampler_reset_after_fork();
}

void flush_thread_request_stop(void)
{
    worker_request_stop(&worker);
}

void flush_thread_end_process(void)
{
    atomic_store(&must_end_process, true);
    flush_thread_request_stop();
}

bool flush_thread_flush(void)
{
    return worker_request(&worker, false, FLUSH_TIMEOUT_NS + TRACER_TIMEOUT_NS, NULL) &&
           atomic_load(&was_flush_whole);
}

bool flush_thread_salvage(void)
{
    atomic_store(&must_salvage, true);
    return worker_request(&worker, false, SALVAGE_TIMEOUT_NS, NULL);
}

bool flush_thread_finish(void)
{
    return worker_request(&worker, true, EXIT_TIMEOUT_NS + TRACER_TIMEOUT_NS, NULL);
}
