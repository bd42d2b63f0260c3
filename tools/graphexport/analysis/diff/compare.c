#include "analysis/diff/stages.h"

#include <stdlib.h>

static bool comparisons_choose(struct diff *diff, const struct diff_options *options,
                               struct error *err)
{
    const struct diff_run *before = &diff->runs[SIDE_A], *after = &diff->runs[SIDE_B];
    kinds_pair(diff);
    struct diff_side **first = diff->comparisons->sides;
    diff->is_one_kind = options->kind;
    if (diff->is_one_kind)
        diff->comparison_count = 1;
    if (diff->is_one_kind && first[SIDE_A] != before->sides)
        return error_set(err, "%s has no steps like those of the kind '%s' in %s",
                         after->trace->path, before->sides->kind->name, before->trace->path);
    /* Two recordings that failed must not pass a gate as equal. */
    if (first[SIDE_A]->work_count == 0 && first[SIDE_B]->work_count == 0)
        return error_set(err,
                         "there is nothing to compare: the steps of %s and %s hold no work; "
                         "`graphexport check` tells whether their recording failed",
                         before->trace->path, after->trace->path);

    for (int name = 0; name < SIDE_COUNT; name++) {
        diff->runs[name].steps->chosen = first[name]->kind;
        double count = 0;
        for (size_t i = 0; i < diff->comparison_count; i++)
            count += (double)diff->comparisons[i].sides[name]->kind->count;
        for (struct comparison *each = diff->comparisons;
             each < diff->comparisons + diff->comparison_count; each++)
            each->share += (double)each->sides[name]->kind->count / count / SIDE_COUNT;
    }
    return true;
}

static bool comparisons_run(struct diff *diff, struct error *err)
{
    struct comparison *end = diff->comparisons + diff->comparison_count;
    for (struct comparison *comparison = diff->comparisons; comparison < end; comparison++) {
        if (!side_measure(comparison->sides[SIDE_A], err) ||
            !side_measure(comparison->sides[SIDE_B], err))
            return false;
        struct pair_list pairs = work_pair(comparison);
        work_compare(diff, comparison, &pairs);
        edges_compare(diff, comparison);
        totals_count(comparison, &diff->arena);
        free(pairs.items);
    }
    captures_compare(diff);
    changes_finish(diff);
    idle_compare(diff);
    for (struct comparison *comparison = diff->comparisons; comparison < end; comparison++)
        if (!widening_find(diff, comparison, err))
            return false;
    return true;
}

struct diff *diff_create(const struct trace *const traces[SIDE_COUNT],
                         const struct diff_options *options, struct error *err)
{
    struct diff *diff = memory_array(1, sizeof *diff);
    *diff = (struct diff){.runs = {{traces[SIDE_A]}, {traces[SIDE_B]}}, .max_slowdown = NAN};
    if (runs_load(diff->runs, options, err) && comparisons_choose(diff, options, err) &&
        comparisons_run(diff, err))
        return diff;
    diff_free(diff);
    return NULL;
}

void diff_free(struct diff *diff)
{
    if (!diff)
        return;
    for (struct diff_run *run = diff->runs; run < diff->runs + SIDE_COUNT; run++) {
        for (size_t i = 0; i < run->side_count; i++)
            side_free(&run->sides[i]);
        free(run->sides);
        steps_free(run->steps);
        selection_free(run->selection);
    }
    free(diff->changes.items);
    free(diff->times.items);
    free(diff->idle_changes);
    arena_free(&diff->arena);
    free(diff);
}

struct shift comparison_shift(const struct comparison *comparison, enum step_measure measure)
{
    return figure_shift(comparison->sides[SIDE_A]->times[measure],
                        comparison->sides[SIDE_B]->times[measure]);
}

bool comparison_idle_has_moved(const struct comparison *comparison, enum idle_cause cause)
{
    const struct diff_side *before = comparison->sides[SIDE_A], *after = comparison->sides[SIDE_B];
    struct shift shift = figure_shift(before->idle_by_cause[cause], after->idle_by_cause[cause]);
    struct shift all = comparison_shift(comparison, STEP_IDLE);
    return shift_exceeds_noise(shift) &&
           fabs(shift.delta) >= MIN_IDLE_PART * before->times[STEP_WALL].mean &&
           !isnan(all.delta) &&
           (shift_exceeds_noise(all) ||
            shift_exceeds_noise(comparison_shift(comparison, STEP_WALL)));
}

bool diff_limit_slowdown(struct diff *diff, double max_slowdown, struct error *err)
{
    for (int i = 0; i < SIDE_COUNT; i++) {
        const struct diff_side *side = diff->comparisons->sides[i];
        if (trace_diagnostic(side->trace, "impossible_times"))
            return error_set(err,
                             "--max-slowdown has nothing to go by: %s holds times that cannot be "
                             "true, as `graphexport check` shows; record it again",
                             side->trace->path);
        if (!(side->times[STEP_WALL].mean > 0 && side->times[STEP_SUMMED].mean > 0))
            return error_set(err,
                             "--max-slowdown has nothing to go by: the step of %s has %s; choose "
                             "another with --step",
                             side->trace->path,
                             side->profile->has_untimed_work     ? "work that was never measured"
                             : side->times[STEP_SUMMED].mean > 0 ? "no wall time"
                                                                 : "no measured GPU time");
    }
    diff->max_slowdown = max_slowdown;
    return true;
}

bool comparison_is_too_slow(const struct diff *diff, const struct comparison *comparison)
{
    struct shift shift = comparison_shift(comparison, STEP_WALL);
    return shift.ratio > diff->max_slowdown &&
           (isnan(shift.noise) ? comparison == diff->comparisons : shift_exceeds_noise(shift));
}

bool diff_is_too_slow(const struct diff *diff)
{
    for (size_t i = 0; i < diff->comparison_count; i++)
        if (comparison_is_too_slow(diff, &diff->comparisons[i]))
            return true;
    return false;
}

bool comparison_mixes_timings(const struct comparison *comparison)
{
    return timing_may_mix(comparison->sides[SIDE_A]->timing | comparison->sides[SIDE_B]->timing);
}

bool comparison_has_roaming_stalls(const struct comparison *comparison)
{
    double work_delta_ns = 0;
    for (int i = 0; i < SIDE_COUNT; i++)
        for (size_t k = 0; k < comparison->sides[i]->work_count; k++) {
            const struct work *work = &comparison->sides[i]->work[k];
            if (work->node->kernel && isnan(work->time.median))
                return false;
            work_delta_ns += (i == SIDE_B ? 1 : -1) * work->runs * fmax(work->time.median, 0);
        }
    struct shift shift = comparison_shift(comparison, STEP_BUSY);
    return fabs(shift.ratio) > 0.1 && fabs(work_delta_ns) < fabs(shift.delta) / 4 &&
           shift_exceeds_noise(shift);
}

bool comparison_has_uncounted_work(const struct comparison *comparison)
{
    for (int i = 0; i < SIDE_COUNT; i++)
        for (size_t k = 0; k < comparison->sides[i]->work_count; k++)
            if (work_is_uncounted(&comparison->sides[i]->work[k]))
                return true;
    return false;
}

double diff_time_share(const struct diff *diff, enum side_name name)
{
    const struct trace *trace = diff->runs[name].trace;
    double compared_ns = NAN, all_ns = NAN;
    for (size_t i = 0; i < diff->comparison_count; i++) {
        const struct diff_side *side = diff->comparisons[i].sides[name];
        double step_count = (double)(side->kind->count + side->kind->left_out_count);
        real_add_to(&compared_ns, side->unreplayed ? 0 : side->profile->duration_ns * step_count);
    }
    for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++)
        if (node->graph->id == 0 && is_known(node->stats.self_ns) && !node->target)
            real_add_to(&all_ns, (double)node->stats.self_ns);
    for (size_t i = 0; i < trace->graph_count; i++)
        if (trace->graphs[i].id != 0)
            real_add_to(&all_ns, known_real(graph_estimated_ns(&trace->graphs[i])));
    return compared_ns >= all_ns ? 1 : compared_ns / all_ns;
}
