#include "analysis/ranks/straggler.h"

#include "analysis/ranks/comparability.h"

#include <math.h>
#include <stdlib.h>

/* An excess time below this part of the lag is noise. */
#define MIN_EXCESS_SHARE 0.02

/* For a measure of waiting, the straggler has the least time, because the others wait for it. */
static bool is_waiting(enum measure measure)
{
    return measure == MEASURE_COLLECTIVE || measure == MEASURE_HOST_COLLECTIVE;
}

static int64_t lag_ns(enum measure measure, int64_t ns, int64_t others_ns)
{
    return is_waiting(measure) ? others_ns - ns : ns - others_ns;
}

static bool is_behind(const struct straggler *straggler, int64_t lag)
{
    return (double)lag > straggler->threshold * (double)straggler->step_ns;
}

/* Makes the rank that stands out by this measure the straggler, unless another lags more. */
static void evidence_weigh(struct straggler *straggler, const struct time_row *whole,
                           enum measure measure)
{
    struct spread spread = time_row_spread(whole, measure);
    if (spread.count < 2)
        return;
    if (straggler->verdict == VERDICT_TOO_FEW)
        straggler->verdict = VERDICT_BALANCED;
    const struct rank *rank = is_waiting(measure) ? spread.min_rank : spread.max_rank;
    int64_t lag = lag_ns(measure, time_row_time_ns(whole, measure, rank),
                         time_row_others_ns(whole, measure, rank, 1));
    if (lag <= straggler->lag_ns || !is_behind(straggler, lag))
        return;
    straggler->verdict = VERDICT_STRAGGLER;
    straggler->rank = rank;
    straggler->evidence = measure;
    straggler->lag_ns = lag;
}

static void excess_insert(struct excess_times *excesses, struct excess_time excess)
{
    size_t slot = excesses->count;
    for (; slot > 0; slot--) {
        const struct excess_time *above = &excesses->items[slot - 1];
        if (above->ns - above->others_ns >= excess.ns - excess.others_ns)
            break;
        if (slot < MAX_EXCESS_TIMES)
            excesses->items[slot] = *above;
    }
    if (slot < MAX_EXCESS_TIMES)
        excesses->items[slot] = excess;
    excesses->count += excesses->count < MAX_EXCESS_TIMES;
}

static struct excess_times excesses_find(const struct straggler *straggler,
                                         const struct time_table *table, enum measure measure,
                                         size_t other_count)
{
    struct excess_times excesses = {0};
    for (size_t i = 0; i < table->count; i++) {
        const struct time_row *row = table->rows[i];
        struct excess_time excess = {
            row->short_name ? row->short_name : row->name,
            time_row_time_ns(row, measure, straggler->rank),
            time_row_others_ns(row, measure, straggler->rank, other_count)};
        if ((double)(excess.ns - excess.others_ns) > MIN_EXCESS_SHARE * (double)straggler->lag_ns)
            excess_insert(&excesses, excess);
    }
    return excesses;
}

static void cause_find(struct straggler *straggler, const struct job *job)
{
    const struct time_row *whole = job->scopes.rows[0];
    size_t other_count = time_row_spread(whole, straggler->evidence).count - 1;
    int64_t extra_work_ns = time_row_time_ns(whole, MEASURE_WORK, straggler->rank) -
                            time_row_others_ns(whole, MEASURE_WORK, straggler->rank, 1);
    straggler->is_slow_on_gpu = extra_work_ns > straggler->lag_ns / 2;
    enum measure own = straggler->is_slow_on_gpu ? MEASURE_OWN_WORK : MEASURE_OWN_HOST_BUSY;
    straggler->scopes = excesses_find(straggler, &job->scopes, own, other_count);
    if (straggler->is_slow_on_gpu)
        straggler->kernels = excesses_find(straggler, &job->kernels, MEASURE_WORK, other_count);
}

static const char *lag_warning(struct straggler *straggler, const struct rank *rank,
                               const struct rank *other, int64_t lag)
{
    return comparability_warning_of_times(rank, other, (double)lag / (double)straggler->step_ns,
                                          &straggler->arena);
}

/* The lag is measured against the others' median. So it is in question only if at least half of
 * them are not comparable with the straggler. */
static void warning_find(struct straggler *straggler, const struct job *job)
{
    size_t other_count = 0;
    size_t warning_count = 0;
    const char *first = NULL;
    for (size_t i = 0; i < job->rank_count; i++) {
        const struct rank *other = job->ranks[i];
        if (other == straggler->rank || !other->is_compared ||
            isnan(other->times.ns[straggler->evidence]))
            continue;
        const char *warning = lag_warning(straggler, straggler->rank, other, straggler->lag_ns);
        other_count++;
        warning_count += warning != NULL;
        first = first ? first : warning;
    }
    straggler->warning = 2 * warning_count >= other_count ? first : NULL;
}

/* If the straggler is certain, a rank is listed only if it is comparable with the straggler. */
static void also_behind_list(struct straggler *straggler, const struct job *job)
{
    enum measure measure = straggler->evidence;
    int64_t others_ns = time_row_others_ns(job->scopes.rows[0], measure, straggler->rank, 1);
    straggler->also_behind =
        arena_array(&straggler->arena, job->rank_count, sizeof *straggler->also_behind);
    for (size_t i = 0; i < job->rank_count; i++) {
        const struct rank *rank = job->ranks[i];
        int64_t ns = known_round(rank->times.ns[measure]);
        if (rank == straggler->rank || !rank->is_compared || !is_known(ns))
            continue;
        int64_t lag = lag_ns(measure, ns, others_ns);
        if (is_behind(straggler, lag) &&
            (straggler->warning || !lag_warning(straggler, rank, straggler->rank, lag)))
            straggler->also_behind[straggler->also_behind_count++] = rank;
    }
}

/* Where collectives run on the GPU, the host only queues them, and its time there is no wait. */
static enum measure lateness_measure(const struct time_row *whole)
{
    if (time_row_spread(whole, MEASURE_COLLECTIVE).count > 0)
        return MEASURE_COLLECTIVE;
    if (time_row_spread(whole, MEASURE_HOST_COLLECTIVE).count > 0)
        return MEASURE_HOST_COLLECTIVE;
    return MEASURE_HOST_BUSY;
}

/* Of the compared ranks; UNKNOWN if none has a wall time. */
static int64_t median_wall_ns(const struct job *job)
{
    int64_t *walls_ns = memory_array(job->rank_count, sizeof *walls_ns);
    size_t count = 0;
    for (size_t i = 0; i < job->rank_count; i++)
        if (job->ranks[i]->is_compared && job->ranks[i]->wall_ns > 0)
            walls_ns[count++] = known_round(job->ranks[i]->wall_ns);
    int64_t median_ns = count > 0 ? median_take(walls_ns, count) : UNKNOWN;
    free(walls_ns);
    return median_ns;
}

struct straggler straggler_find(const struct job *job, double threshold)
{
    const struct time_row *whole = job->scopes.rows[0];
    int64_t gpu_ns = known_add(time_row_spread(whole, MEASURE_WORK).median_ns,
                               time_row_spread(whole, MEASURE_COLLECTIVE).median_ns);
    int64_t host_ns = time_row_spread(whole, MEASURE_HOST).median_ns;
    struct straggler straggler = {
        .verdict = VERDICT_TOO_FEW,
        .threshold = threshold,
        .step_ns = known_or(median_wall_ns(job), gpu_ns > host_ns ? gpu_ns : host_ns),
    };
    for (size_t i = 0; i < job->rank_count && job->compared_count > 1; i++) {
        if (job->ranks[i]->is_compared && job->ranks[i]->hides_collectives) {
            straggler.verdict = VERDICT_HIDDEN_COLLECTIVES;
            return straggler;
        }
    }

    evidence_weigh(&straggler, whole, MEASURE_WORK);
    evidence_weigh(&straggler, whole, lateness_measure(whole));
    if (straggler.verdict == VERDICT_STRAGGLER) {
        cause_find(&straggler, job);
        warning_find(&straggler, job);
        also_behind_list(&straggler, job);
    }
    return straggler;
}

void straggler_free(struct straggler *straggler)
{
    arena_free(&straggler->arena);
}
