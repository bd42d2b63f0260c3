#include "source/cupti/attach.h"

#include "config/settings.h"
#include "queue/queue.h"
#include "runtime/flush_thread.h"
#include "source/cupti/activity/activity.h"
#include "source/cupti/activity/activity_control.h"
#include "source/cupti/activity/whole_graphs.h"
#include "source/cupti/device_fault.h"
#include "source/cupti/devices.h"
#include "source/cupti/sampling/counters.h"
#include "source/cupti/sampling/pc_sampling.h"
#include "source/cupti/subscription.h"
#include "source/cupti/version.h"
#include "source/cupti/window/detaching.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define ATTACH_TIMEOUT_NS (10 * SECOND_NS)

static _Atomic(pid_t) attacher;        /* the process in which attaching began; 0 before */
static struct eventcount attach_ended; /* notified once */

/* Until CUDA is in use the program may still fork a child that uses it, which must not inherit a
 * lock that a flush holds. */
static bool collect(int64_t timeout_ns)
{
    if (!timeout_ns && !devices_are_used())
        return true;
    device_fault_watch_log();
    devices_describe_new();
    pc_sampling_collect();
    return activity_collect(timeout_ns);
}

/* Records stay on until the launches that are under way have got theirs. */
static void finish(int64_t timeout_ns)
{
    enum records_hold hold = activity_control_begin_exit();
    activity_control_set_recording(false);
    collect(timeout_ns);
    if (!version_allows_disabling_records(cupti.version))
        activity_control_relinquish();
    activity_control_end_hold(hold);
    activity_finish();
    activity_control_relinquish();
    pc_sampling_finish();
    counters_finish();
}

static void salvage(void)
{
    if (!devices_are_used())
        return;
    if (device_fault_has_happened())
        activity_finish(); /* records with no times tell which of a graph's nodes had not ended */
    else
        activity_salvage();
    devices_describe_new();
}

static const struct tracer_ops tracer_ops = {activity_control_hold,
                                             activity_control_release,
                                             activity_control_set_recording,
                                             collect,
                                             finish,
                                             salvage};

/* Timing whole graphs must begin before the first instantiation, or CUPTI crashes. */
static struct replay_sampling possible_sampling(bool is_late)
{
    if (!is_late)
        return settings.sampling;
    queue_push_diagnostic(DIAGNOSTIC_LATE_START, 1, "%s", "");
    if (settings.sampling.mode != MODE_GRAPH)
        return settings.sampling;
    queue_push_meta("mode", "full");
    return (struct replay_sampling){MODE_FULL, 1};
}

static void attach(enum start_cause cause)
{
    if (!library_load_driver() && cause != CAUSE_INJECTION)
        return;
    int version = library_driver_version();
    if (version)
        queue_push_meta("cuda_version", "%d.%d", version / 1000, version % 1000 / 10);

    CUdevice device;
    bool is_late = cause != CAUSE_INJECTION && DRIVER_CALL(get_device, &device, 0);
    struct replay_sampling sampling = possible_sampling(is_late);
    if (!library_load() || !subscription_open(DIAGNOSTIC_CUPTI_BUSY))
        return;
    if (cause == CAUSE_INJECTION && sampling.mode != MODE_WINDOW)
        whole_graphs_enable_device_launches();
    activity_control_start(sampling);
    pc_sampling_start();
    counters_start();
    if (sampling.mode == MODE_WINDOW) {
        detaching_start(&tracer_ops, is_late);
    } else {
        flush_thread_attach(&tracer_ops, NULL);
        subscription_enable_callbacks(NULL, false);
    }
    device_fault_watch_log();
    session_finish_device_at_exit();
    if (sampling.mode == MODE_WINDOW) /* before that, whose calls pass no gate */
        atexit(flush_thread_end_windows);
}

/* Not inside cuInit(), whose locks the attaching thread may need. */
static void await_attach(void)
{
    int64_t deadline_ns = clock_now_ns() + ATTACH_TIMEOUT_NS;
    while (!eventcount_read(&attach_ended) && clock_now_ns() < deadline_ns)
        eventcount_wait(&attach_ended, 0, ATTACH_TIMEOUT_NS);
}

void cupti_attach(enum start_cause cause)
{
    int host_errno = errno;
    pid_t earlier = 0;
    if (atomic_compare_exchange_strong(&attacher, &earlier, getpid())) {
        attach(cause);
        eventcount_notify(&attach_ended);
    } else if (cause == CAUSE_API && earlier == getpid()) {
        await_attach();
    }
    errno = host_errno;
}

/* The driver calls this from cuInit(), when CUDA_INJECTION64_PATH names the library. */
__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void)
{
    if (session_start(CAUSE_INJECTION))
        cupti_attach(CAUSE_INJECTION);
    return 1;
}
