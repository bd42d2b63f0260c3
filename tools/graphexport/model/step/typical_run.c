#include "model/step/typical_run.h"

#include "model/step/data_loss.h"
#include "model/step/measured_run.h"

#include <stdlib.h>

enum {
    MAX_RUNS = 9,
    ENOUGH_EXECUTIONS = 100000, /* a step this large is its own average */
};

static void span_add(struct time_span *span, int64_t start_ns, int64_t duration_ns)
{
    if (!is_known(start_ns) || !is_known(duration_ns))
        return;
    if (!is_known(span->start_ns) || start_ns < span->start_ns)
        span->start_ns = start_ns;
    if (start_ns + duration_ns > span->end_ns)
        span->end_ns = start_ns + duration_ns;
}

struct time_span step_run_span(const struct step_run *run)
{
    struct time_span span = {UNKNOWN, UNKNOWN};
    for (size_t i = 0; i < run->execution_count; i++)
        span_add(&span, run->executions[i].start_ns, run->executions[i].duration_ns);
    for (size_t i = 0; i < run->launch_count; i++)
        span_add(&span, run->launches[i].start_ns, run->launches[i].duration_ns);
    return span;
}

static int by_elapsed_time(const void *left_run, const void *right_run)
{
    const struct step_run *runs[] = {left_run, right_run};
    int64_t elapsed_ns[2];
    for (size_t i = 0; i < 2; i++) {
        struct time_span span = step_run_span(runs[i]);
        elapsed_ns[i] = is_known(span.start_ns) ? span.end_ns - span.start_ns : 0;
    }
    if (elapsed_ns[0] != elapsed_ns[1])
        return elapsed_ns[0] < elapsed_ns[1] ? -1 : 1;
    return runs[0]->id < runs[1]->id ? -1 : 1;
}

/* Keeps to the later half of the steps, and to those that are like the last in replaying or not
 * and in having all their times. */
static bool runs_load(struct step_run *runs, size_t *count, const struct step *step,
                      struct error *err)
{
    size_t executions = 0;
    while (*count < MAX_RUNS && (int64_t)*count * 2 < step->count &&
           executions < ENOUGH_EXECUTIONS) {
        struct step_run *run = &runs[*count];
        if (!step_run_load_measured(run, step, *count > 0 ? run[-1].id : INT64_MAX, err))
            return false;
        if (!run->found || (run->launch_count > 0) != (runs[0].launch_count > 0) ||
            (step_run_is_partial(step->trace, run) && !step_run_is_partial(step->trace, runs)) ||
            (*count > 0 && step_run_size(run) == 0 && executions > 0))
            break;
        executions += step_run_size(run);
        ++*count;
    }
    return true;
}

bool typical_run_load(struct step_run *run, size_t *run_count, const struct step *step,
                      struct error *err)
{
    struct step_run runs[MAX_RUNS] = {0};
    size_t count = 0;
    bool succeeded = runs_load(runs, &count, step, err);

    qsort(runs, count, sizeof *runs, by_elapsed_time);
    size_t median = count > 0 ? (count - 1) / 2 : 0;
    *run = runs[median];
    *run_count = count;
    for (size_t i = 0; i < MAX_RUNS; i++)
        if (i != median)
            step_run_free(&runs[i]);
    return succeeded;
}
