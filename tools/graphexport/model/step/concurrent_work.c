#include "model/step/concurrent_work.h"

enum {
    MAX_CONCURRENT_STEPS = 8 /* on either side of a step */
};

/* From the start of a step's first collective to the end of its last; UNKNOWN if it has none. */
struct communication_span {
    int64_t start_ns, end_ns;
    size_t capacity; /* of step_run.concurrent */
};

static void communication_extend(struct communication_span *during, const struct execution *work,
                                 size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (node_is_collective(work[i].node)) {
            during->start_ns = earlier_ns(during->start_ns, work[i].start_ns);
            during->end_ns =
                later_ns(during->end_ns, end_ns_of(work[i].start_ns, work[i].duration_ns));
        }
}

static bool communication_overlaps(const struct communication_span *during, int64_t start_ns,
                                   int64_t end_ns)
{
    return is_known(start_ns) && is_known(end_ns) && is_known(during->end_ns) &&
           start_ns < during->end_ns && end_ns > during->start_ns;
}

static void concurrent_add(struct step_run *run, struct communication_span *during,
                           const struct execution *work, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (communication_overlaps(during, work[i].start_ns,
                                   end_ns_of(work[i].start_ns, work[i].duration_ns)))
            APPEND(run->concurrent, run->concurrent_count, during->capacity) = work[i];
}

static void concurrent_step_add(struct step_run *run, struct communication_span *during,
                                const struct step_run *other)
{
    concurrent_add(run, during, other->executions, other->execution_count);
    for (size_t i = 0; i < other->launch_count; i++) {
        const struct launch *launch = &other->launches[i];
        struct execution whole = {.start_ns = launch->start_ns,
                                  .duration_ns = launch->duration_ns,
                                  .device = launch->device};
        if (launch->detail == LAUNCH_WHOLE && launch->execution_count == 0)
            concurrent_add(run, during, &whole, 1);
        concurrent_add(run, during, launch->executions, launch->execution_count);
    }
}

bool concurrent_work_read(struct step_run *run, const struct steps *steps, struct error *err)
{
    struct communication_span during = {UNKNOWN, UNKNOWN};
    communication_extend(&during, run->executions, run->execution_count);
    for (size_t i = 0; i < run->launch_count; i++)
        communication_extend(&during, run->launches[i].executions,
                             run->launches[i].execution_count);

    size_t own = (size_t)(run->span - steps->spans);
    bool succeeded = true;
    for (size_t i = own > MAX_CONCURRENT_STEPS ? own - MAX_CONCURRENT_STEPS : 0;
         i <= own + MAX_CONCURRENT_STEPS && i < steps->span_count && succeeded; i++) {
        const struct step_span *span = &steps->spans[i];
        if (i == own ||
            !communication_overlaps(&during, span->first_compute_ns, span->last_work_ns))
            continue;
        struct step_run other;
        succeeded = step_run_read(&other, steps, span, err);
        if (succeeded)
            concurrent_step_add(run, &during, &other);
        step_run_free(&other);
    }
    return succeeded;
}
