#include "analysis/window_trend.h"

#include "model/step/kind_times.h"

#include <stdlib.h>

enum {
    MAX_READ_STEPS = 500
};

/* Behind a deep launch queue, a window's steps may start long after its end. */
static bool has_begun(const struct window *window, const struct step_span *span)
{
    return is_known(window->first_work_ns) &&
           known_or(span->last_work_ns, span->start_ns) >= window->first_work_ns;
}

/* Returns the median of `spans`, which it reorders. */
static const struct step_span *item_fill(struct window_steps *item, const struct step_span **spans,
                                         size_t count)
{
    item->count = count;
    item->wall_ns = known_round(spans_mean_ns(spans, count));
    item->max_wall_ns = spans_select(spans, count, count - 1)->share_ns;
    const struct step_span *median = spans_select(spans, count, (count - 1) / 2);
    item->median_wall_ns = median->share_ns;
    return median;
}

static void item_note(struct window_trend *trend, const struct window_steps *item)
{
    trend->with_steps_count++;
    trend->first = trend->first ? trend->first : item;
    trend->last = item;
    if (!trend->slowest || item->median_wall_ns > trend->slowest->median_wall_ns)
        trend->slowest = item;
}

/* Each item's `count` becomes the number of `spans` in its window. */
static void steps_count(struct window_trend *trend, const struct step_span *const *spans,
                        size_t count)
{
    for (size_t i = 0, own = 0, next = 1; i < count; i++) {
        for (; next < trend->count && (!is_known(trend->items[next].window->first_work_ns) ||
                                       has_begun(trend->items[next].window, spans[i]));
             next++)
            own = is_known(trend->items[next].window->first_work_ns) ? next : own;
        trend->items[own].count++;
    }
}

bool window_trend_find(struct window_trend *trend, const struct steps *steps,
                       const struct step_kind *kind, struct error *err)
{
    const struct trace *trace = steps->trace;
    *trend = (struct window_trend){.count = trace->window_count, .longest_stall_ns = UNKNOWN};
    if (trend->count == 0)
        return true;
    trend->items = memory_array(trend->count, sizeof *trend->items);
    for (size_t i = 0; i < trend->count; i++) {
        trend->items[i] = (struct window_steps){&trace->windows[i], 0, UNKNOWN, UNKNOWN, UNKNOWN,
                                                {UNKNOWN, UNKNOWN}};
        trend->longest_stall_ns = later_ns(trend->longest_stall_ns, trace->windows[i].stall_ns);
    }
    if (kind->source == SOURCE_NONE)
        return true;

    const struct step_span **spans = memory_array(kind->count, sizeof *spans);
    size_t count = 0;
    for (size_t i = 0; i < kind->count; i++)
        if (is_known(kind->steady[i]->wall_ns))
            spans[count++] = kind->steady[i];
    steps_count(trend, spans, count);

    struct busy busy = {0};
    bool succeeded = true;
    for (size_t i = 0, first = 0; i < trend->count && succeeded; first += trend->items[i++].count) {
        struct window_steps *item = &trend->items[i];
        if (item->count == 0)
            continue;
        const struct step_span *median = item_fill(item, spans + first, item->count);
        if (!kind->runs_side_by_side &&
            trend->with_steps_count % (trend->count / MAX_READ_STEPS + 1) == 0)
            succeeded = step_times_read(&item->median, &busy, steps, median, err);
        item_note(trend, item);
    }
    busy_free(&busy);
    free(spans);
    return succeeded;
}
