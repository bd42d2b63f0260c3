#include "runtime/worker.h"

#include "base/clock.h"

#include <pthread.h>
#include <signal.h>

enum {
    STACK_BYTES = 4 << 20
};

bool worker_start(struct worker *worker, struct eventcount *wake, const char *name,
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

bool worker_request(struct worker *worker, bool is_last, int64_t timeout_ns,
                    unsigned (*progress)(void))
{
    if (is_last)
        atomic_store(&worker->must_end, true);
    unsigned ticket = atomic_fetch_add(&worker->requested, 1) + 1;
    eventcount_notify(worker->wake);

    unsigned seen_progress = progress ? progress() : 0;
    int64_t deadline_ns = clock_now_ns() + timeout_ns;
    for (;;) {
        unsigned seen = eventcount_read(&worker->answered);
        if (atomic_load(&worker->has_ended) ||
            (!is_last && (int)(atomic_load(&worker->served) - ticket) >= 0))
            return true;
        if (progress && progress() != seen_progress) {
            seen_progress = progress();
            deadline_ns = clock_now_ns() + timeout_ns;
        }
        if (clock_now_ns() > deadline_ns)
            return false;
        eventcount_wait(&worker->answered, seen, 50 * MILLISECOND_NS);
    }
}

void worker_request_stop(struct worker *worker)
{
    atomic_store(&worker->must_end, true);
    eventcount_notify(worker->wake);
}

struct work_request worker_begin_round(struct worker *worker)
{
    struct work_request request = {.wake_sequence = eventcount_read(worker->wake)};
    request.ticket = atomic_load(&worker->requested);
    request.is_requested = request.ticket != atomic_load(&worker->served);
    request.is_last = atomic_load(&worker->must_end);
    return request;
}

void worker_end_round(struct worker *worker, struct work_request request, int64_t period_ns)
{
    if (request.is_requested) {
        atomic_store(&worker->served, request.ticket);
        eventcount_notify(&worker->answered);
    }
    eventcount_wait(worker->wake, request.wake_sequence, period_ns);
}

void worker_exit(struct worker *worker)
{
    atomic_store(&worker->has_ended, true);
    eventcount_notify(&worker->answered);
}
