#include "analysis/slow_steps.h"

#include "analysis/breakdown.h"
#include "model/step/kind_times.h"

#include <stdlib.h>

enum {
    MIN_STEPS = 4,
    USUAL_STEPS = 32,
};

static const double slow_ratio = 1.25;
static const double least_part = 0.1; /* of all the excess, for one that is listed */

static void excess_offer(struct slow_steps *slow, struct excess excess, double least_ns)
{
    if (!(excess.ns >= least_ns))
        return;
    size_t place = slow->excess_count;
    slow->excess_count += slow->excess_count < MAX_EXCESSES;
    for (; place > 0 && slow->excesses[place - 1].ns < excess.ns; place--)
        if (place < MAX_EXCESSES)
            slow->excesses[place] = slow->excesses[place - 1];
    if (place < MAX_EXCESSES)
        slow->excesses[place] = excess;
}

static int by_place(const void *left, const void *right)
{
    return idle_place_compare(left, right);
}

/* Sorts the usual steps' idle times. */
static void idle_compare(struct slow_steps *slow, struct step_profile *usual, double least_ns)
{
    struct excess by_cause[IDLE_CAUSE_COUNT] = {0};
    if (usual->idle_count > 0)
        qsort(usual->idle, usual->idle_count, sizeof *usual->idle, by_place);
    for (size_t i = 0; i < usual->idle_count; i++)
        by_cause[usual->idle[i].cause].ns -= usual->idle[i].ns;
    for (size_t i = 0; i < slow->profile->idle_count; i++) {
        struct idle_time time = slow->profile->idle[i];
        const struct idle_time *before =
            usual->idle_count > 0
                ? bsearch(&time, usual->idle, usual->idle_count, sizeof time, by_place)
                : NULL;
        struct excess *excess = &by_cause[time.cause];
        excess->ns += time.ns;
        time.ns -= before ? before->ns : 0;
        excess->idle = time.ns > excess->idle.ns ? time : excess->idle;
    }
    for (size_t i = 0; i < IDLE_CAUSE_COUNT; i++)
        excess_offer(slow, by_cause[i], least_ns);
}

static int by_name(const void *left, const void *right)
{
    return text_compare(((const struct breakdown_row *)left)->name,
                        ((const struct breakdown_row *)right)->name);
}

/* A kernel that ran eagerly instead of in a replay is no excess. */
static void work_compare(struct slow_steps *slow, const struct step_profile *usual, double least_ns)
{
    struct breakdown more = breakdown_make(slow->profile, NULL, BY_KERNEL);
    struct breakdown less = breakdown_make(usual, NULL, BY_KERNEL);
    qsort(more.rows, more.row_count, sizeof *more.rows, by_name);
    qsort(less.rows, less.row_count, sizeof *less.rows, by_name);
    for (size_t i = 0, k = 0; i < more.row_count;) {
        const struct breakdown_row *first = &more.rows[i];
        struct excess excess = {.work = first->heaviest};
        for (; i < more.row_count && by_name(&more.rows[i], first) == 0; i++) {
            excess.ns += more.rows[i].gpu_ns;
            excess.runs += more.rows[i].runs;
        }
        for (; k < less.row_count && by_name(&less.rows[k], first) <= 0; k++)
            if (by_name(&less.rows[k], first) == 0) {
                excess.ns -= less.rows[k].gpu_ns;
                excess.runs -= less.rows[k].runs;
            }
        excess_offer(slow, excess, least_ns);
    }
    breakdown_free(&more);
    breakdown_free(&less);
}

static int by_wall(const void *left_item, const void *right_item)
{
    const struct step_span *left = *(const struct step_span *const *)left_item;
    const struct step_span *right = *(const struct step_span *const *)right_item;
    return ORDER_BY(COMPARE(left->share_ns, right->share_ns), COMPARE(left, right));
}

static bool profiles_compare(struct slow_steps *slow, const struct steps *steps,
                             const struct step_span *const *sorted, size_t count, struct error *err)
{
    size_t half = (count + 1) / 2, usual_count = half < USUAL_STEPS ? half : USUAL_STEPS;
    slow->profile = step_profile_of(steps, sorted + count - slow->count, slow->count, err);
    struct step_profile *usual =
        slow->profile ? step_profile_of(steps, sorted + half - usual_count, usual_count, err)
                      : NULL;
    if (!usual)
        return false;
    double least_ns = fmax(least_part * (slow->wall_ns - usual->wall_ns), 1);
    if (!slow->profile->has_untimed_work && !usual->has_untimed_work) {
        idle_compare(slow, usual, least_ns);
        work_compare(slow, usual, least_ns);
    }
    step_profile_free(usual);
    return true;
}

bool step_is_slow(const struct step_span *span)
{
    const struct step_kind *kind = span->kind;
    return kind->count >= MIN_STEPS && is_known(span->share_ns) &&
           span->share_ns >= kind->p95_wall_ns &&
           (double)span->share_ns > slow_ratio * (double)kind->median_wall_ns;
}

bool slow_steps_find(struct slow_steps *slow, const struct steps *steps,
                     const struct step_kind *kind, struct error *err)
{
    *slow = (struct slow_steps){0};
    const struct step_span **sorted = memory_array(kind->count, sizeof *sorted);
    size_t count = 0;
    for (size_t i = 0; i < kind->count; i++) {
        if (!is_known(kind->steady[i]->wall_ns))
            continue;
        sorted[count++] = kind->steady[i];
        slow->count += step_is_slow(kind->steady[i]);
    }
    if (slow->count > 0)
        qsort(sorted, count, sizeof *sorted, by_wall);
    slow->wall_ns = spans_mean_ns(sorted + count - slow->count, slow->count);
    bool succeeded = slow->count == 0 || kind->runs_side_by_side ||
                     profiles_compare(slow, steps, sorted, count, err);
    free(sorted);
    return succeeded;
}

void slow_steps_free(struct slow_steps *slow)
{
    step_profile_free(slow->profile);
}
