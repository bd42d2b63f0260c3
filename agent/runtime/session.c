#include "runtime/session.h"

#include "base/warn.h"
#include "config/install.h"
#include "config/settings.h"
#include "hoststack/stacks.h"
#include "queue/blob.h"
#include "queue/queue.h"
#include "queue/recording.h"
#include "runtime/abrupt_end.h"
#include "runtime/dot.h"
#include "runtime/flush_thread.h"
#include "runtime/worker.h"
#include "runtime/writer.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum state {
    STATE_NEW,
    STATE_FORKED, /* to start again at the child's first event */
    STATE_RUNNING,
    STATE_ENDED,
};

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int state;
static pid_t owner; /* a child made by vfork or a bare clone runs no fork handler */
static int64_t realtime_offset_ns;

int64_t session_realtime_offset_ns(void)
{
    return realtime_offset_ns;
}

static bool is_running_here(void)
{
    return atomic_load(&state) == STATE_RUNNING && getpid() == owner;
}

static void on_fork_in_child(void)
{
    start_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    queue_reset_after_fork();
    blob_reset_after_fork();
    worker_reset_after_fork();
    flush_thread_reset_after_fork();
    if (atomic_load(&state) == STATE_RUNNING)
        atomic_store(&state, STATE_FORKED);
}

static void restart_after_fork(void)
{
    if (atomic_load(&state) == STATE_FORKED)
        session_start(CAUSE_INJECTION);
}

static bool start_threads(bool is_injected, const struct dwarf_plugin *dwarf_plugin)
{
    queue_observe(settings.stacks ? stacks_follow : NULL);
    owner = getpid();
    int64_t start_ns = clock_now_ns();
    realtime_offset_ns = clock_read_ns(CLOCK_REALTIME) - start_ns;
    struct trace_start trace_start = {
        .start_ns = start_ns,
        .start_unix_ns = start_ns + realtime_offset_ns,
        .is_recording = recording_is_on(),
        .starts_paused = settings.is_paused && !recording_is_on(),
        .awaits_control = is_injected && settings.is_paused,
        .has_nvtx_variable = install_is_named_by(NVTX_VARIABLE),
    };
    if (flush_thread_start() && writer_start(&trace_start, dwarf_plugin))
        return true;
    flush_thread_request_stop();
    return false;
}

/* Commits all launches, and the times of finished work, as the process or its device is about to
 * end. Unfinished work stays untimed. `ending` is NULL if the process goes on, and is stored only
 * if no finished work is missing. Async-signal-safe. */
static void session_salvage(const char *ending)
{
    if (is_running_here())
        writer_salvage(flush_thread_salvage() ? ending : NULL);
}

static bool start_first(enum start_cause cause, const struct dwarf_plugin *dwarf_plugin)
{
    bool is_injected = cause == CAUSE_INJECTION || install_is_named_by(CUDA_VARIABLE) ||
                       install_is_named_by(NVTX_VARIABLE);
    flush_thread_set_recording(is_injected &&
                               !settings.is_paused); /* pushes nothing: the queue is closed */
    if (pthread_atfork(NULL, NULL, on_fork_in_child) || !queue_open(restart_after_fork) ||
        !start_threads(is_injected, dwarf_plugin))
        return false;
    install_offer_to_nvtx();
    settings_report();
    abrupt_end_watch(session_salvage);
    return true;
}

bool session_start(enum start_cause cause)
{
    if (atomic_load(&state) >= STATE_RUNNING)
        return atomic_load(&state) == STATE_RUNNING;

    int host_errno = errno;
    char plugin_error[512] = "";
    const struct dwarf_plugin *plugin =
        settings_peek_stacks() ? install_load_dwarf_plugin(plugin_error, sizeof plugin_error)
                               : NULL;
    pthread_mutex_lock(&start_lock);
    int before = atomic_load(&state);
    if (before < STATE_RUNNING) {
        settings_load();
        bool has_started =
            before == STATE_NEW ? start_first(cause, plugin) : start_threads(false, plugin);
        if (!has_started) {
            queue_close();
            warn_user("nothing is recorded: cannot start a thread");
        }
        atomic_store(&state, has_started ? STATE_RUNNING : STATE_ENDED);
        if (*plugin_error)
            queue_push_diagnostic(DIAGNOSTIC_STACKS_PARTIAL, 1, "%s", plugin_error);
    }
    pthread_mutex_unlock(&start_lock);
    errno = host_errno;
    return atomic_load(&state) == STATE_RUNNING;
}

int session_flush(void)
{
    if (!is_running_here())
        return -EIO;
    bool has_all_records = flush_thread_flush();
    int result = writer_flush();
    return result == 0 && !has_all_records ? -ETIMEDOUT : result;
}

static void finish_device(void)
{
    int host_errno = errno;
    if (is_running_here() && !flush_thread_finish())
        queue_push_diagnostic(DIAGNOSTIC_CUPTI_ERROR, 1, "CUPTI did not answer at the exit");
    errno = host_errno;
}

void session_finish_device_at_exit(void)
{
    if (atexit(finish_device))
        queue_push_diagnostic(DIAGNOSTIC_CUPTI_ERROR, 1, "cannot register an exit handler");
}

/* A destructor runs after the program's exit handlers, so ranges that they close are recorded. The
 * library is never unloaded, so it runs at the exit only. */
__attribute__((destructor)) static void finish_trace(void)
{
    abrupt_end_honour_signal();
    if (!is_running_here())
        return;
    int host_errno = errno;
    const char *path = writer_finish();
    abrupt_end_honour_signal();
    queue_close();
    atomic_store(&state, STATE_ENDED);
    char prefix[PATH_MAX];
    if (path && *settings.dot && dot_prefix_for(path, prefix))
        dot_export(path, prefix);
    errno = host_errno;
}
