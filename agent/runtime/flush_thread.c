#include "runtime/flush_thread.h"

#include "queue/deferred_free.h"
#include "queue/queue.h"
#include "runtime/worker.h"

#include <pthread.h>
#include <stdlib.h>

#define PERIOD_NS (100 * MILLISECOND_NS)
#define FLUSH_PATIENCE_NS (10 * SECOND_NS)
#define EXIT_PATIENCE_NS (2 * SECOND_NS) /* for kernels that still run when the program ends */
#define SOURCE_PATIENCE_NS (5 * SECOND_NS)

enum wish {
    WISH_NOTHING,
    WISH_START,
    WISH_STOP
};

static struct worker worker;
static struct bell wake;
static _Atomic(const struct source *) source;
static atomic_int wish;
static atomic_bool is_recording, was_flush_whole, must_end_process;

/* Keeps the flag, the source and the order of EVENT_RECORDING in step. Taken before the source's
 * own locks. */
static pthread_mutex_t switch_lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_finished;

bool pump_is_recording(void)
{
    return atomic_load_explicit(&is_recording, memory_order_relaxed);
}

void pump_set_recording(bool is_on)
{
    pthread_mutex_lock(&switch_lock);
    if (is_on != atomic_load(&is_recording)) {
        const struct source *attached = has_finished ? NULL : atomic_load(&source);
        atomic_store(&is_recording, is_on);
        queue_push(&(struct event){.kind = EVENT_RECORDING, .is_recording = is_on});
        if (attached)
            attached->set_recording(is_on);
    }
    pthread_mutex_unlock(&switch_lock);
}

void pump_request_recording(bool is_on)
{
    atomic_store(&wish, is_on ? WISH_START : WISH_STOP);
    bell_ring(&wake);
}

void pump_attach(const struct source *attached)
{
    pthread_mutex_lock(&switch_lock);
    attached->set_recording(atomic_load(&is_recording));
    atomic_store(&source, attached);
    pthread_mutex_unlock(&switch_lock);
}

static void finish(const struct source *attached)
{
    pthread_mutex_lock(&switch_lock);
    has_finished = true;
    pthread_mutex_unlock(&switch_lock);
    queue_push(&(struct event){.kind = EVENT_DEVICE_DETACHED});
    attached->finish(EXIT_PATIENCE_NS);
}

static void *run(void *unused)
{
    (void)unused;
    for (;;) {
        struct errand errand = worker_begin_round(&worker);
        const struct source *attached = atomic_load(&source);
        if (errand.is_last) {
            if (attached)
                finish(attached);
            break;
        }
        int wished = atomic_exchange(&wish, WISH_NOTHING);
        if (wished != WISH_NOTHING)
            pump_set_recording(wished == WISH_START);
        bool is_whole = !attached || attached->collect(errand.is_requested ? FLUSH_PATIENCE_NS : 0);
        if (errand.is_requested)
            atomic_store(&was_flush_whole, is_whole);
        litter_sweep();
        worker_end_round(&worker, errand, PERIOD_NS);
    }
    worker_exit(&worker);
    if (atomic_load(&must_end_process))
        exit(EXIT_SUCCESS);
    return NULL;
}

bool pump_start(void)
{
    return worker_start(&worker, &wake, "graphagent-pump", 0, run);
}

void pump_forget(void)
{
    switch_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    atomic_store(&source, NULL);
    atomic_store(&wish, WISH_NOTHING);
    atomic_store(&must_end_process, false);
}

void pump_dismiss(void)
{
    worker_dismiss(&worker);
}

void pump_end_process(void)
{
    atomic_store(&must_end_process, true);
    pump_dismiss();
}

bool pump_flush(void)
{
    return worker_request(&worker, false, FLUSH_PATIENCE_NS + SOURCE_PATIENCE_NS, NULL) &&
           atomic_load(&was_flush_whole);
}

bool pump_finish(void)
{
    return worker_request(&worker, true, EXIT_PATIENCE_NS + SOURCE_PATIENCE_NS, NULL);
}
