#include "model/step/spans.h"

#include "model/step/data_loss.h"

#include <stdlib.h>

/* When a turn's events happened. Each may be UNKNOWN. */
struct turn_times {
    int64_t host_start_ns, host_end_ns, work_end_ns;
};

static const struct id_range no_ids = {INT64_MAX, 0};

static void range_extend(struct id_range *range, int64_t id)
{
    range->first = id < range->first ? id : range->first;
    range->last = id > range->last ? id : range->last;
}

static struct turn_times span_fill(struct step_span *span, const struct events *events,
                                   struct turn turn, enum step_source source)
{
    *span = (struct step_span){
        .first_work_ns = UNKNOWN,
        .executions = no_ids,
        .launches = no_ids,
        .host_calls = no_ids,
        .scope_runs = no_ids,
        .scope_run_id = turn.run ? turn.run->id : UNKNOWN,
    };
    struct turn_times times = {UNKNOWN, UNKNOWN, UNKNOWN};
    for (size_t i = turn.first; i < turn.end; i++) {
        const struct event *event = &events->items[i];
        const struct scope_run *run =
            event->run == NO_RUN ? NULL : &events->runs->items[event->run];
        if (source == SOURCE_SCOPE && !scope_run_is_within(run, turn.run->id))
            continue;
        if (run && source != SOURCE_REPLAY)
            range_extend(&span->scope_runs, run->id);
        times.host_start_ns =
            earlier_ns(times.host_start_ns, known_or(event->host_ns, event->start_ns));
        if (event->type == EVENT_HOST_CALL) {
            range_extend(&span->host_calls, event->id);
            times.host_end_ns = later_ns(times.host_end_ns, event->end_ns);
            continue;
        }
        range_extend(event->type == EVENT_EAGER ? &span->executions : &span->launches, event->id);
        span->execution_count += event->execution_count;
        span->detail = event->detail > span->detail ? event->detail : span->detail;
        span->lacks_times |= event->lacks_time;
        span->first_work_ns = earlier_ns(span->first_work_ns, event->start_ns);
        times.host_end_ns = later_ns(times.host_end_ns, event->host_ns);
        times.work_end_ns = later_ns(times.work_end_ns, event->end_ns);
    }
    span->last_work_ns = times.work_end_ns;
    if (turn.run) {
        times.host_start_ns = known_or(turn.run->start_ns, times.host_start_ns);
        times.host_end_ns = later_ns(times.host_end_ns, turn.run->end_ns);
    }
    return times;
}

static bool follows(const struct turns *turns, size_t index, enum step_source source)
{
    if (!step_source_is_loop(source) || index == 0 || index >= turns->count)
        return false;
    const struct turn *turn = &turns->items[index];
    bool ends_series = turn->run && index > 1 && turn[-1].run->parent != turn->run->parent &&
                       turn[-1].run->parent == turn[-2].run->parent;
    return turn[-1].end == turn->first && !ends_series;
}

/* A step's scope runs are those that opened in it. */
static void scope_runs_bound(struct steps *steps, const struct turns *turns, size_t index,
                             enum step_source source)
{
    const struct scope_runs *runs = steps->scope_runs;
    struct step_span *span = &steps->spans[index];
    const struct scope_run *own = turns->items[index].run;
    if (source == SOURCE_NONE) {
        span->scope_runs = (struct id_range){0, INT64_MAX};
    } else if (own) {
        const struct scope_run *last = own;
        while (last + 1 < runs->items + runs->count && scope_run_is_within(last + 1, own->id))
            last++;
        span->scope_runs = (struct id_range){own->id, later_ns(last->id, span->scope_runs.last)};
        if (follows(turns, index, source) && own->id > 0)
            span[-1].scope_runs.last = own->id - 1;
    } else if (follows(turns, index, source) && span[-1].scope_runs.last < INT64_MAX) {
        span->scope_runs.last = later_ns(span->scope_runs.last, span[-1].scope_runs.last);
        if (span[-1].scope_runs.last > 0)
            span->scope_runs.first = span[-1].scope_runs.last + 1;
    }
}

static int64_t start_find(const struct step_span *span, const struct turn_times *times,
                          bool is_next, enum step_source source, int64_t earlier_work_end_ns)
{
    if (source == SOURCE_REPLAY || source == SOURCE_NONE)
        return span->first_work_ns;
    if (!is_next)
        return earlier_ns(later_ns(times->host_start_ns, earlier_work_end_ns), span->first_work_ns);
    /* With no range to say where a turn begins, the wait before its first launch is its own. */
    int64_t begun_ns = source == SOURCE_RANGE ? times->host_start_ns : times[-1].host_end_ns;
    int64_t start_ns = later_ns(begun_ns, times[-1].work_end_ns);
    return is_known(start_ns) ? later_ns(start_ns, span[-1].start_ns) : times->host_start_ns;
}

/* The last range of a loop has no next one to end at, so it gets the median wait after a range. */
static int64_t usual_wait_ns(const struct steps *steps, const struct turn_times *times)
{
    int64_t *waits = memory_array(steps->span_count, sizeof *waits);
    size_t count = 0;
    for (size_t i = 0; i + 1 < steps->span_count; i++) {
        int64_t end_ns = later_ns(times[i].host_end_ns, times[i].work_end_ns);
        if (is_known(end_ns) && is_known(steps->spans[i + 1].start_ns))
            waits[count++] = later_ns(steps->spans[i + 1].start_ns - end_ns, 0);
    }
    qsort(waits, count, sizeof *waits, integer_compare);
    int64_t wait_ns = count > 0 ? waits[(count - 1) / 2] : 0;
    free(waits);
    return wait_ns;
}

static void walls_set(struct steps *steps, const struct turns *turns,
                      const struct turn_times *times, enum step_source source)
{
    int64_t wait_ns = source == SOURCE_RANGE ? usual_wait_ns(steps, times) : 0;
    int64_t trace_end_ns = trace_meta_integer(steps->trace, "end_ns");
    for (size_t i = 0; i < steps->span_count; i++) {
        struct step_span *span = &steps->spans[i];
        int64_t end_ns = times[i].work_end_ns;
        if (follows(turns, i + 1, source)) {
            end_ns = span[1].start_ns;
        } else if (source != SOURCE_REPLAY && source != SOURCE_NONE) {
            end_ns = later_ns(end_ns, times[i].host_end_ns);
            int64_t limit_ns = i + 1 < steps->span_count ? span[1].start_ns : trace_end_ns;
            end_ns = later_ns(end_ns, earlier_ns(end_ns_of(end_ns, wait_ns), limit_ns));
        }
        bool has_times = is_known(span->start_ns) && end_ns >= span->start_ns;
        span->wall_ns = has_times ? end_ns - span->start_ns : UNKNOWN;
    }
}

static void incomplete_mark(struct steps *steps, const struct turns *turns,
                            const struct turn_times *times, int64_t dropped_until_ns)
{
    bool is_cut = !steps->trace->complete; /* true while no later step is known to be whole */
    for (size_t i = steps->span_count; i-- > 0;) {
        struct step_span *span = &steps->spans[i];
        const struct scope_run *run = turns->items[i].run;
        bool is_open = run && is_known(run->start_ns) && !is_known(run->end_ns);
        bool is_last = i + 1 == steps->span_count;
        is_cut &= span->lacks_times || is_open || (is_last && (!run || span->executions.last > 0));
        if (is_cut || is_open ||
            (is_known(dropped_until_ns) && times[i].host_start_ns <= dropped_until_ns))
            span->state = STEP_INCOMPLETE;
    }
}

bool spans_create(struct steps *steps, const struct events *events, const struct turns *turns,
                  enum step_source source, struct error *err)
{
    int64_t dropped_until_ns;
    if (!dropped_until_find(steps->trace, &dropped_until_ns, err))
        return false;
    steps->span_count = turns->count;
    steps->spans = arena_array(&steps->arena, turns->count, sizeof *steps->spans);
    struct turn_times *times = memory_array(turns->count, sizeof *times);
    for (size_t i = 0; i < turns->count; i++) {
        times[i] = span_fill(&steps->spans[i], events, turns->items[i], source);
        scope_runs_bound(steps, turns, i, source);
    }

    bool has_wrong_ends = trace_diagnostic(steps->trace, "impossible_times");
    int64_t work_end_ns = UNKNOWN;
    for (size_t i = 0, event = 0; i < turns->count; i++) {
        struct step_span *span = &steps->spans[i];
        for (; event < turns->items[i].first; event++)
            if (event_is_work(events, event))
                work_end_ns = later_ns(work_end_ns, events->items[event].end_ns);
        if (has_wrong_ends && i > 0 && is_known(times[i - 1].work_end_ns))
            times[i - 1].work_end_ns = earlier_ns(times[i - 1].work_end_ns, span->first_work_ns);
        span->start_ns =
            start_find(span, &times[i], follows(turns, i, source), source, work_end_ns);
    }
    walls_set(steps, turns, times, source);
    if (source != SOURCE_NONE)
        incomplete_mark(steps, turns, times, dropped_until_ns);
    free(times);
    return true;
}
