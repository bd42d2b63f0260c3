#include "model/step/kind_times.h"

#include "base/hash.h"
#include "model/step/scope_runs.h"
#include "model/step/time_shares.h"

#include <stdlib.h>

enum {
    OVERLAP_DIVISOR =
        20 /* the 95th percentile bears one step in so many that runs beside another */
};

/* Whether it computed mostly beside the step before, which left it far less wall time than its
 * own. A prefetch also starts early, but takes no time from its step. */
static bool runs_beside_previous(const struct step_span *span)
{
    return is_known(span->wall_ns) && is_known(span->start_ns) &&
           is_known(span->first_compute_ns) && is_known(span[-1].wall_ns) &&
           span->start_ns - span->first_compute_ns > span->wall_ns &&
           4 * span->wall_ns <= 3 * span[-1].wall_ns;
}

static struct time_claim claim_of(const struct step_span *span)
{
    int64_t end_ns = end_ns_of(span->start_ns, span->wall_ns);
    if (!is_known(end_ns))
        return (struct time_claim){0};
    return (struct time_claim){
        .start_ns = earlier_ns(span->start_ns, span->first_compute_ns),
        .end_ns = span->wall_ns > 0 ? end_ns : earlier_ns(end_ns, span->last_work_ns),
    };
}

bool steps_share_time(struct steps *steps)
{
    size_t beside_count = 0;
    for (size_t i = 0; i < steps->span_count; i++) {
        steps->spans[i].share_ns = steps->spans[i].wall_ns;
        beside_count += i > 0 && runs_beside_previous(&steps->spans[i]);
    }
    if (beside_count <= steps->span_count / OVERLAP_DIVISOR)
        return false;
    struct time_claim *claims = memory_array(steps->span_count, sizeof *claims);
    for (size_t i = 0; i < steps->span_count; i++)
        claims[i] = claim_of(&steps->spans[i]);
    time_share_out(claims, steps->span_count);
    for (size_t i = 0; i < steps->span_count; i++)
        if (is_known(steps->spans[i].wall_ns))
            steps->spans[i].share_ns = known_round(claims[i].share_ns);
    free(claims);
    return true;
}

static bool is_shorter(const struct step_span *left, const struct step_span *right)
{
    return left->share_ns != right->share_ns ? left->share_ns < right->share_ns : left < right;
}

static void spans_swap(const struct step_span **left, const struct step_span **right)
{
    const struct step_span *kept = *left;
    *left = *right;
    *right = kept;
}

/* Quickselect, with pivots that no order of the steps favours. */
const struct step_span *spans_select(const struct step_span **spans, size_t count, size_t rank)
{
    for (size_t first = 0, last = count - 1; first < last;) {
        spans_swap(&spans[first + hash_number(first, last) % (last - first + 1)], &spans[last]);
        size_t place = first;
        for (size_t i = first; i < last; i++)
            if (is_shorter(spans[i], spans[last]))
                spans_swap(&spans[i], &spans[place++]);
        spans_swap(&spans[place], &spans[last]);
        if (place == rank)
            break;
        if (place < rank)
            first = place + 1;
        else
            last = place - 1;
    }
    return spans[rank];
}

double spans_mean_ns(const struct step_span *const *spans, size_t count)
{
    double sum_ns = 0;
    for (size_t i = 0; i < count; i++)
        sum_ns += known_real(spans[i]->share_ns);
    return count > 0 ? sum_ns / (double)count : NAN;
}

/* Of steps that run side by side, one with less than its share does not hold its own work. */
static int unfitness_of(const struct step_span *span)
{
    return 2 * step_span_flaws(span) + (span->wall_ns < span->share_ns);
}

static const struct step_span *typical_find(const struct step_kind *kind,
                                            const struct step_span **scratch)
{
    size_t count = 0;
    for (size_t i = 0; i < kind->count; i++) {
        int unfitness = unfitness_of(kind->steady[i]);
        if (count > 0 && unfitness < unfitness_of(scratch[0]))
            count = 0;
        if (count == 0 || unfitness == unfitness_of(scratch[0]))
            scratch[count++] = kind->steady[i];
    }
    return count > 0 ? spans_select(scratch, count, (count - 1) / 2) : NULL;
}

static void walls_measure(struct step_kind *kind, const struct step_span **timed)
{
    kind->median_wall_ns = kind->p95_wall_ns = kind->max_wall_ns = UNKNOWN;
    size_t count = 0;
    double wall_ns = 0, share_ns = 0;
    for (size_t i = 0; i < kind->count; i++) {
        const struct step_span *span = kind->steady[i];
        kind->runs_side_by_side |= span->share_ns != span->wall_ns;
        if (!is_known(span->share_ns))
            continue;
        timed[count++] = span;
        share_ns += (double)span->share_ns;
        wall_ns += known_real(span->wall_ns);
    }
    kind->runs_beside_other_kinds = fabs(wall_ns - share_ns) > 0.1 * share_ns;
    kind->wall_ns = known_round(spans_mean_ns(timed, count));
    if (count == 0)
        return;
    kind->max_wall_ns = spans_select(timed, count, count - 1)->share_ns;
    kind->p95_wall_ns = spans_select(timed, count, (count * 95 + 99) / 100 - 1)->share_ns;
    int64_t upper_ns = spans_select(timed, count, count / 2)->share_ns;
    int64_t lower_ns = spans_select(timed, count / 2 + 1, (count - 1) / 2)->share_ns;
    kind->median_wall_ns = lower_ns + (upper_ns - lower_ns) / 2;
}

void kinds_measure(struct steps *steps)
{
    for (const struct step_span *span = steps->spans; span < steps->spans + steps->span_count;
         span++) {
        struct step_kind *kind = &steps->kinds[span->kind->index];
        *(span->state == STEP_STEADY ? &kind->count : &kind->left_out_count) += 1;
    }
    for (struct step_kind *kind = steps->kinds; kind < steps->kinds + steps->kind_count; kind++) {
        kind->steady = arena_array(&steps->arena, kind->count, sizeof *kind->steady);
        kind->count = 0;
    }
    for (const struct step_span *span = steps->spans; span < steps->spans + steps->span_count;
         span++) {
        struct step_kind *kind = &steps->kinds[span->kind->index];
        if (span->state == STEP_STEADY)
            kind->steady[kind->count++] = span;
    }
    const struct step_span **scratch = memory_array(steps->span_count, sizeof *scratch);
    for (struct step_kind *kind = steps->kinds; kind < steps->kinds + steps->kind_count; kind++) {
        kind->typical = typical_find(kind, scratch);
        walls_measure(kind, scratch);
    }
    free(scratch);
}
