#include "model/step/step_sample.h"

#include "model/step/aggregates.h"

#include <stdlib.h>

enum {
    /* For all steps of a run. */
    MAX_STEPS = 512,
    MAX_EXECUTIONS = 200 * 1000,

    MIN_STEPS = 3,
};

/* Of those limits, what even the rarest kind gets. */
static const double least_part = 1.0 / 16;

static int by_wall(const void *left_item, const void *right_item)
{
    const struct step_span *left = ((const struct sampled_step *)left_item)->span;
    const struct step_span *right = ((const struct sampled_step *)right_item)->span;
    return left->wall_ns != right->wall_ns ? COMPARE(left->wall_ns, right->wall_ns)
                                           : COMPARE(left, right);
}

static bool has_times(const struct step_span *span)
{
    return !span->lacks_times && is_known(span->wall_ns);
}

static double wall_of(const struct sampled_step *step)
{
    return (double)known_or(step->span->wall_ns, 0);
}

/* A replay with no executions costs as much to add up as one with them. */
static double size_of(const struct step_span *span)
{
    const struct graph *graph = span->kind->graph;
    return fmax((double)span->execution_count, graph ? (double)graph->unconditional_count : 0);
}

/* Each group has at most its part of all steps and of their wall time, or else one step. */
static size_t groups_form(struct sampled_step *steps, size_t count, double group_count)
{
    qsort(steps, count, sizeof *steps, by_wall);
    double all_ns = 0;
    for (size_t i = 0; i < count; i++)
        all_ns += wall_of(&steps[i]);

    size_t formed = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        double group_ns = wall_of(&steps[end++]);
        while (end < count && (double)(end - first) < (double)count / group_count &&
               group_ns + wall_of(&steps[end]) <= 2 * all_ns / group_count)
            group_ns += wall_of(&steps[end++]);
        steps[formed++] =
            (struct sampled_step){steps[first + (end - first) / 2].span, (double)(end - first)};
    }
    return formed;
}

struct sampled_step *step_sample_create(const struct steps *all,
                                        const struct step_span *const *spans, size_t count,
                                        size_t *sample_count)
{
    bool any_has_times = false;
    for (size_t i = 0; i < count; i++)
        any_has_times |= has_times(spans[i]);

    struct sampled_step *steps = memory_array(count, sizeof *steps);
    size_t kept = 0;
    double executions = 1;
    for (size_t i = 0; i < count; i++)
        if (has_times(spans[i]) || !any_has_times) {
            steps[kept++] = (struct sampled_step){spans[i], 1};
            executions += size_of(spans[i]);
        }
    /* A replay with a conditional reserves many more execution ids than it uses. */
    executions = fmin(executions, trace_work_runs(all->trace) + 1);
    double part = fmax((double)count / (double)all->span_count, least_part);
    double affordable =
        fmax(part * fmin(MAX_EXECUTIONS / executions * (double)kept, MAX_STEPS), MIN_STEPS);
    *sample_count = (double)kept <= affordable ? kept : groups_form(steps, kept, affordable);
    return steps;
}

struct sampled_step *step_sample_of_best(const struct step_kind *kind, double group_count,
                                         size_t *sample_count)
{
    struct sampled_step *steps = memory_array(kind->count, sizeof *steps);
    size_t kept = 0;
    for (size_t i = 0; i < kind->count; i++)
        if (step_span_flaws(kind->steady[i]) <= step_span_flaws(kind->typical) &&
            is_known(kind->steady[i]->wall_ns))
            steps[kept++] = (struct sampled_step){kind->steady[i], 1};
    *sample_count = (double)kept <= group_count ? kept : groups_form(steps, kept, group_count);
    return steps;
}
