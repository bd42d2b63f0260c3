#include "source/cupti/window/detaching.h"

#include "config/settings.h"
#include "queue/queue.h"
#include "queue/ranges.h"
#include "source/cupti/activity/activity.h"
#include "source/cupti/activity/activity_control.h"
#include "source/cupti/activity/replay_policy.h"
#include "source/cupti/api_call.h"
#include "source/cupti/launching_kernels.h"
#include "source/cupti/subscription.h"
#include "source/cupti/version.h"
#include "source/cupti/window/progress.h"
#include "source/cupti/window/quiet.h"

#include <dlfcn.h>
#include <sys/param.h>

#define PATIENCE_NS (5 * SECOND_NS) /* before the user is told that the program is never quiet */
#define MIN_FREE_MB 256 /* CUPTI takes some for a window, and does not give all of it back */

enum {
    /* CUPTI counts calls from 1 after each cuptiFinalize(). The first call of a window has a higher
     * number only if another tool started CUPTI while we were away. */
    MAX_FIRST_CORRELATION_ID = 256
};

static const struct tracer_ops *tracer;
static struct driver_gate *gate;
static CUptiResult (*finalize)(void);

static atomic_bool is_away, awaits_first_call;

/* Once set, CUPTI stays as it is. `obstacle_call` is a name that ends the sentence, or "". */
static _Atomic(const char *) obstacle, obstacle_call = "";

/* Of window_ops, which never run at once. */
static bool holds_records, has_reported_obstacle, has_reported_waiting, has_reported_shortage;
static int64_t waiting_since_ns, attach_stall_ns;
static uint64_t attach_count = 1;

static _Thread_local bool is_flush_thread; /* whose calls need no gate */

static void note_obstacle(const char *reason)
{
    const char *none = NULL;
    atomic_compare_exchange_strong(&obstacle, &none, reason);
}

static void on_call(const CUpti_CallbackData *call)
{
    ranges_queue_deferred();
    if (gate && !gate->is_in_call() && !atomic_load(&obstacle)) {
        atomic_store(&obstacle_call, string_intern(call->functionName));
        note_obstacle("a call reached the driver unseen: ");
    }
}

/* The first call may be one of quiet.c's, so there is one before every cuptiFinalize(). */
static void check_first_call(const CUpti_CallbackData *call)
{
    if (atomic_load_explicit(&awaits_first_call, memory_order_relaxed) &&
        atomic_exchange(&awaits_first_call, false) &&
        call->correlationId > MAX_FIRST_CORRELATION_ID)
        note_obstacle("another tool in the program has used CUPTI");
}

static void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        check_first_call(data);
    if (call_state.is_querying || is_flush_thread)
        return;
    progress_note_callback(domain, id);
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        on_call(data);
}

/* While CUPTI is attached, the hooks see the same. */
static void on_news(enum driver_news news, uint64_t exec)
{
    if (!atomic_load(&is_away))
        return;
    if (news == NEWS_EXEC_REPLACED) {
        replay_policy_forget(exec);
        queue_push(&(struct event){EVENT_GRAPH_EXEC_DESTROYED, .object = {exec}});
    } else if (news == NEWS_EXEC_UPDATED) {
        queue_push(&(struct event){EVENT_GRAPH_EXEC_STALE, .object = {exec}});
    } else if (settings.is_paused) {
        flush_thread_set_recording(news == NEWS_PROFILER_START);
    }
}

static bool has_obstacle(enum diagnostic consequence)
{
    if (gate && atomic_load(&gate->hazard))
        note_obstacle(atomic_load(&gate->hazard));
    if (launching_kernels_all() & LAUNCHES_KERNELS) /* see whole_graphs.h */
        note_obstacle("the program has a kernel with dynamic parallelism");
    if (activity_has_stopped())
        note_obstacle("the agent no longer has CUPTI to itself");
    const char *reason = atomic_load(&obstacle), *call = atomic_load(&obstacle_call);
    if (reason && !has_reported_obstacle)
        queue_push_diagnostic(consequence, 1, "%s%s", reason, call ? call : "");
    has_reported_obstacle = reason != NULL;
    return reason != NULL;
}

/* True with the program held, and nothing against going on. */
static bool hold_program(enum diagnostic consequence)
{
    if (has_obstacle(consequence))
        return false;
    int64_t now_ns = clock_now_ns();
    if (!quiet_begin(gate)) {
        waiting_since_ns = waiting_since_ns ? waiting_since_ns : now_ns;
        if (!has_reported_waiting && now_ns - waiting_since_ns > PATIENCE_NS) {
            queue_push_diagnostic(consequence, 1, "for now, a capture or work on the GPU goes on");
            has_reported_waiting = true;
        }
        return false;
    }
    waiting_since_ns = 0;
    if (!has_obstacle(consequence))
        return true;
    quiet_end(gate);
    return false;
}

static enum window_chance leave(void)
{
    if (attach_count >= settings.max_attaches)
        note_obstacle("it loses memory at each return, and has reached GRAPHAGENT_MAX_ATTACHES");
    if (!hold_program(DIAGNOSTIC_STAYED_ATTACHED)) {
        if (!atomic_load(&obstacle))
            return CHANCE_SOON;
        if (holds_records)
            activity_control_release();
        holds_records = false;
        return CHANCE_NONE;
    }
    activity_finish();
    bool has_left = !activity_has_stopped() && finalize() == CUPTI_SUCCESS;
    if (has_left) {
        atomic_store(&is_away, true);
        int64_t stall_ns = MAX(attach_stall_ns, quiet_held_ns());
        queue_push(&(struct event){EVENT_TRACER_LEFT, .stall_ns = stall_ns});
    } else {
        note_obstacle("CUPTI refused to be finalized");
    }
    quiet_end(gate);
    return has_left ? CHANCE_TAKEN : CHANCE_SOON;
}

static bool has_room(void)
{
    if (quiet_free_bytes() >> 20 >= MIN_FREE_MB)
        return true;
    if (!has_reported_shortage)
        queue_push_diagnostic(DIAGNOSTIC_WINDOWS_SKIPPED, 1, "a GPU has less than %d MB free",
                              MIN_FREE_MB);
    has_reported_shortage = true;
    return false;
}

static enum window_chance come_back(void)
{
    if (!hold_program(DIAGNOSTIC_WINDOWS_SKIPPED))
        return atomic_load(&obstacle) ? CHANCE_NONE : CHANCE_SOON;
    bool has_come = has_room() && subscription_open(DIAGNOSTIC_WINDOWS_SKIPPED);
    if (has_come) {
        attach_count++;
        activity_control_restart();
        subscription_enable_callbacks(on_callback, false);
        atomic_store(&awaits_first_call, true);
        atomic_store(&is_away, false);
    }
    attach_stall_ns = quiet_held_ns();
    quiet_end(gate);
    return has_come ? CHANCE_TAKEN : CHANCE_NONE;
}

static bool collect(int64_t timeout_ns)
{
    if (atomic_load(&is_away))
        return true;
    is_flush_thread = true;
    return tracer->collect(timeout_ns);
}

static void finish(int64_t timeout_ns)
{
    if (!atomic_load(&is_away))
        tracer->finish(timeout_ns);
}

/* The builder holds replays back until it knows that their records have come. */
static void salvage(void)
{
    if (atomic_load(&is_away))
        return;
    tracer->salvage();
    queue_push(&(struct event){EVENT_RECORDS_FLUSHED, .until_ns = clock_now_ns()});
}

static const char *obstacle_at_start(bool is_late)
{
    if (!version_allows_detaching(cupti.version) ||
        !library_bind(cupti.library, "cuptiFinalize", &finalize))
        return "that was shown only for CUPTI's API version 130001";
    if (!gate)
        return "it needs `graphexport record`, or lib/" DRIVER_GATE_FILE
               " in LD_PRELOAD, on x86-64";
    if (settings.pc_sampling)
        return "PC sampling needs it";
    if (!driver.record_context_event)
        return "the driver is too old";
    return is_late ? "tracing began after CUDA had started" : NULL;
}

void detaching_start(const struct tracer_ops *while_attached, bool is_late)
{
    static struct tracer_ops tracer_ops;
    static const struct window_ops window_ops = {progress_take, leave, come_back};
    tracer = while_attached;
    tracer_ops = *while_attached;
    tracer_ops.collect = collect;
    tracer_ops.finish = finish;
    tracer_ops.salvage = salvage;
    gate = dlsym(RTLD_DEFAULT, DRIVER_GATE_SYMBOL);
    atomic_store(&obstacle, obstacle_at_start(is_late));
    dlerror();

    /* A graph exec that was last launched with records off faults the GPU after cuptiFinalize(). */
    holds_records = !atomic_load(&obstacle);
    if (holds_records) {
        activity_control_hold();
        atomic_store(&gate->listener, on_news);
    }
    flush_thread_attach(&tracer_ops, &window_ops);
    subscription_enable_callbacks(on_callback, holds_records);
}
