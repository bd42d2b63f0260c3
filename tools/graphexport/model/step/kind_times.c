#include "model/step/kind_times.h"

#include "base/hash.h"

#include <stdlib.h>

static bool is_shorter(const struct step_span *left, const struct step_span *right)
{
    return left->wall_ns != right->wall_ns ? left->wall_ns < right->wall_ns : left < right;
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

static const struct step_span *typical_find(const struct step_kind *kind,
                                            const struct step_span **scratch)
{
    size_t count = 0;
    for (size_t i = 0; i < kind->count; i++) {
        int flaws = step_span_flaws(kind->steady[i]);
        if (count > 0 && flaws < step_span_flaws(scratch[0]))
            count = 0;
        if (count == 0 || flaws == step_span_flaws(scratch[0]))
            scratch[count++] = kind->steady[i];
    }
    return count > 0 ? spans_select(scratch, count, (count - 1) / 2) : NULL;
}

static void walls_measure(struct step_kind *kind, const struct step_span **timed)
{
    kind->wall_ns = kind->median_wall_ns = kind->p95_wall_ns = UNKNOWN;
    kind->min_wall_ns = kind->max_wall_ns = UNKNOWN;
    kind->wall_deviation_ns = NAN;
    size_t count = 0;
    double sum = 0, squares = 0;
    for (size_t i = 0; i < kind->count; i++) {
        int64_t wall_ns = kind->steady[i]->wall_ns;
        if (!is_known(wall_ns))
            continue;
        kind->min_wall_ns = count == 0 || wall_ns < kind->min_wall_ns ? wall_ns : kind->min_wall_ns;
        kind->max_wall_ns = wall_ns > kind->max_wall_ns ? wall_ns : kind->max_wall_ns;
        timed[count++] = kind->steady[i];
        sum += (double)wall_ns;
    }
    if (count == 0)
        return;
    double mean = sum / (double)count;
    for (size_t i = 0; i < count; i++)
        squares += ((double)timed[i]->wall_ns - mean) * ((double)timed[i]->wall_ns - mean);
    kind->wall_ns = known_round(mean);
    kind->wall_deviation_ns = count > 1 ? sqrt(squares / (double)(count - 1)) : NAN;
    kind->p95_wall_ns = spans_select(timed, count, (count * 95 + 99) / 100 - 1)->wall_ns;
    int64_t upper_ns = spans_select(timed, count, count / 2)->wall_ns;
    int64_t lower_ns = spans_select(timed, count / 2 + 1, (count - 1) / 2)->wall_ns;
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
