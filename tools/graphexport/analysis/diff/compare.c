#include "analysis/diff/stages.h"

#include <math.h>
#include <stdlib.h>

static bool sides_load(struct diff *diff, const struct trace *const traces[SIDE_COUNT],
                       const struct diff_options *options, struct error *err)
{
    struct step *steps[SIDE_COUNT];
    if (!steps_choose(steps, traces, options, err))
        return false;
    for (int i = 0; i < SIDE_COUNT; i++)
        diff_input_load(&diff->sides[i], steps[i], err);
    /* Two recordings that failed must not pass a gate as equal. */
    if (diff->sides[SIDE_A].work_count == 0 && diff->sides[SIDE_B].work_count == 0)
        error_set(err,
                  "there is nothing to compare: the steps of %s and %s hold no work; "
                  "`graphexport check` tells whether their recording failed",
                  traces[SIDE_A]->path, traces[SIDE_B]->path);
    return !error_is_set(err);
}

struct diff *diff_create(const struct trace *const traces[SIDE_COUNT],
                         const struct diff_options *options, struct error *err)
{
    struct diff *diff = memory_array(1, sizeof *diff);
    diff->max_slowdown = NAN;
    if (!sides_load(diff, traces, options, err)) {
        diff_free(diff);
        return NULL;
    }
    struct pair_list pairs = work_pair(diff);
    modes_compare(diff);
    work_compare(diff, &pairs);
    edges_compare(diff);
    changes_finish(diff);
    totals_count(diff);
    free(pairs.items);
    return diff;
}

void diff_free(struct diff *diff)
{
    if (!diff)
        return;
    for (int i = 0; i < SIDE_COUNT; i++)
        diff_input_free(&diff->sides[i]);
    free(diff->changes.items);
    free(diff->times.items);
    free(diff->totals);
    arena_free(&diff->arena);
    free(diff);
}

struct time_shift diff_time_shift(const struct diff *diff, enum step_measure measure)
{
    struct typical before = diff->sides[SIDE_A].times[measure];
    struct typical after = diff->sides[SIDE_B].times[measure];
    double delta_ns = after.ns - before.ns;
    return (struct time_shift){delta_ns, before.ns > 0 ? delta_ns / before.ns : NAN,
                               before.spread_ns + after.spread_ns};
}

bool diff_limit_slowdown(struct diff *diff, double max_slowdown, struct error *err)
{
    for (int i = 0; i < SIDE_COUNT; i++)
        if (!(diff->sides[i].times[STEP_SUMMED].ns > 0))
            return error_set(err,
                             "--max-slowdown has nothing to go by: the step of %s has %s; choose "
                             "another with --step",
                             diff->sides[i].trace->path,
                             diff->sides[i].step->has_untimed_work ? "work that was never measured"
                                                                   : "no measured GPU time");
    diff->max_slowdown = max_slowdown;
    return true;
}

bool diff_is_too_slow(const struct diff *diff)
{
    for (enum step_measure measure = 0; measure < STEP_MEASURE_COUNT; measure++) {
        struct time_shift shift = diff_time_shift(diff, measure);
        if (shift.ratio > diff->max_slowdown && !(shift.delta_ns <= shift.noise_ns))
            return true;
    }
    return false;
}

bool diff_mixes_timings(const struct diff *diff)
{
    return timing_may_mix(diff->sides[SIDE_A].timing | diff->sides[SIDE_B].timing);
}

bool diff_has_roaming_stalls(const struct diff *diff)
{
    double work_delta_ns = 0;
    for (int i = 0; i < SIDE_COUNT; i++)
        for (size_t k = 0; k < diff->sides[i].work_count; k++) {
            const struct work *work = &diff->sides[i].work[k];
            if (work->node->kernel && isnan(work->time.ns))
                return false;
            work_delta_ns += (i == SIDE_B ? 1 : -1) * work->runs * fmax(work->time.ns, 0);
        }
    struct time_shift shift = diff_time_shift(diff, STEP_SUMMED);
    return fabs(shift.ratio) > 0.1 && fabs(work_delta_ns) < fabs(shift.delta_ns) / 4 &&
           !isnan(shift.noise_ns);
}

bool diff_has_uncounted_work(const struct diff *diff)
{
    for (int i = 0; i < SIDE_COUNT; i++)
        for (size_t k = 0; k < diff->sides[i].work_count; k++)
            if (work_is_uncounted(&diff->sides[i].work[k]))
                return true;
    return false;
}
