#include "runtime/worker.h"

#include "base/clock.h"

#include <pthread.h>
#include <signal.h>

enum {
    STACK_BYTES = 4 << 20
};

bool worker_start(struct worker *worker, struct bell *wake, const char *name,
                  size_t extra_stack_bytes, void *(*run)(void *))
{
    *worker = (struct worker){.wake = wake};
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes)) {
        worker_exit(worker);
        return false;
    }
    pthread_attr_setstacksize(&attributes, STACK_BYTES + extra_stack_bytes);

    sigset_t all, host_mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &host_mask);
    pthread_t thread;
    bool has_started = pthread_create(&thread, &attributes, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &host_mask, NULL);
    pthread_attr_destroy(&attributes);

    if (has_started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    } else {
        worker_exit(worker);
    }
    return has_started;
}

bool worker_request(struct worker *worker, bool is_last, int64_t patience_ns,
                    unsigned (*progress)(void))
{
    if (is_last)
        atomic_store(&worker->must_end, true);
    unsigned ticket = atomic_fetch_add(&worker->requested, 1) + 1;
    bell_ring(worker->wake);

    unsigned seen_progress = progress ? progress() : 0;
    int64_t deadline_ns = clock_now_ns() + patience_ns;
    for (;;) {
        unsigned seen = bell_rings(&worker->answered);
        if (atomic_load(&worker->has_ended) ||
            (!is_last && (int)(atomic_load(&worker->served) - ticket) >= 0))
            return true;
        if (progress && progress() != seen_progress) {
            seen_progress = progress();
            deadline_ns = clock_now_ns() + patience_ns;
        }
        if (clock_now_ns() > deadline_ns)
            return false;
        bell_wait(&worker->answered, seen, 50 * MILLISECOND_NS);
    }
}

void worker_dismiss(struct worker *worker)
{
    atomic_store(&worker->must_end, true);
    bell_ring(worker->wake);
}

struct errand worker_begin_round(struct worker *worker)
{
    struct errand errand = {.rings = bell_rings(worker->wake)};
    errand.ticket = atomic_load(&worker->requested);
    errand.is_requested = errand.ticket != atomic_load(&worker->served);
    errand.is_last = atomic_load(&worker->must_end);
    return errand;
}

void worker_end_round(struct worker *worker, struct errand errand, int64_t period_ns)
{
    if (errand.is_requested) {
        atomic_store(&worker->served, errand.ticket);
        bell_ring(&worker->answered);
    }
    bell_wait(worker->wake, errand.rings, period_ns);
}

void worker_exit(struct worker *worker)
{
    atomic_store(&worker->has_ended, true);
    bell_ring(&worker->answered);
}
