#include "model/step/find/spans.h"

#include "model/step/data_loss.h"
#include "model/step/find/waits.h"
#include "model/step/find/whole_turns.h"
#include "model/step/kind_times.h"

#include <stdlib.h>

enum {
    MIN_HOLD_NS = 500000
};

static const struct id_range no_ids = {INT64_MAX, 0};

static void range_extend(struct id_range *range, int64_t id)
{
    range->first = id < range->first ? id : range->first;
    range->last = id > range->last ? id : range->last;
}

static void event_add(struct step_span *span, struct turn_times *times, const struct events *events,
                      size_t index)
{
    const struct event *event = &events->items[index];
    int64_t issued_ns = known_or(event->host_ns, event->start_ns);
    if (is_known(issued_ns) && is_known(turn_end_ns(times)))
        times->longest_gap_ns = later_ns(times->longest_gap_ns, issued_ns - turn_end_ns(times));
    times->host_start_ns = earlier_ns(times->host_start_ns, earlier_ns(issued_ns, event->start_ns));
    if (event->type == EVENT_HOST_CALL) {
        range_extend(&span->host_calls, event->id);
        times->host_end_ns = later_ns(times->host_end_ns, event->end_ns);
        return;
    }
    range_extend(event->type == EVENT_EAGER ? &span->executions : &span->launches, event->id);
    span->execution_count += event->type == EVENT_EAGER ? 1 : event->execution_count;
    span->detail = event->detail > span->detail ? event->detail : span->detail;
    span->lacks_times |= event->lacks_time;
    int64_t start_ns = event->detail == LAUNCH_COUNTED ? UNKNOWN : event->start_ns;
    span->first_work_ns = earlier_ns(span->first_work_ns, start_ns);
    if (event->type == EVENT_REPLAY || event_node(events, index)->kind == NODE_KERNEL)
        span->first_compute_ns = earlier_ns(span->first_compute_ns, start_ns);
    times->host_end_ns = later_ns(times->host_end_ns, event->host_ns);
    times->work_end_ns = later_ns(times->work_end_ns, event->end_ns);
}

/* Of the runs that opened just before the turn's first event, which lies in one, the outermost that
 * ends with the turn. */
static const struct scope_run *first_own_run(const struct events *events, struct turn turn)
{
    const struct scope_run *run = event_run(events, turn.first);
    const struct scope_run *next = turn.end < events->count ? event_run(events, turn.end) : NULL;
    while (run->parent && run->parent + 1 == run && !scope_run_is_within(next, run->parent->id))
        run = run->parent;
    return run;
}

static struct turn_times span_fill(struct step_span *span, const struct events *events,
                                   struct turn turn, enum step_source source)
{
    *span = (struct step_span){
        .first_work_ns = UNKNOWN,
        .first_compute_ns = UNKNOWN,
        .executions = no_ids,
        .launches = no_ids,
        .host_calls = no_ids,
        .scope_runs = no_ids,
        .scope_run_id = turn.run ? turn.run->id : UNKNOWN,
    };
    struct turn_times times = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    for (size_t i = turn.first; i < turn.end; i++) {
        const struct scope_run *run = event_run(events, i);
        if (source == SOURCE_SCOPE && !scope_run_is_within(run, span->scope_run_id))
            continue;
        if (run && source != SOURCE_REPLAY)
            range_extend(&span->scope_runs, run->id);
        if (run && i == turn.first && source == SOURCE_INFERRED)
            range_extend(&span->scope_runs, first_own_run(events, turn)->id);
        event_add(span, &times, events, i);
        if (turn.run && run && run->id >= turn.run->id)
            times.range_end_ns = times.work_end_ns;
    }
    if (turn.run) {
        if (is_known(turn.run->start_ns) && is_known(times.host_start_ns))
            times.longest_gap_ns =
                later_ns(times.longest_gap_ns, times.host_start_ns - turn.run->start_ns);
        if (is_known(turn.run->end_ns) && is_known(turn_end_ns(&times)))
            times.longest_gap_ns =
                later_ns(times.longest_gap_ns, turn.run->end_ns - turn_end_ns(&times));
        times.host_start_ns = known_or(turn.run->start_ns, times.host_start_ns);
        times.host_end_ns = later_ns(times.host_end_ns, turn.run->end_ns);
        times.range_end_ns = later_ns(times.range_end_ns, turn.run->end_ns);
    }
    span->last_work_ns = is_known(span->first_work_ns) ? times.work_end_ns : UNKNOWN;
    return times;
}

/* A step's scope runs are those that opened in it. */
static void scope_runs_bound(struct step_span *span, const struct scope_runs *runs,
                             const struct scope_run *own, bool follows)
{
    if (own) {
        const struct scope_run *last = own;
        while (last + 1 < runs->items + runs->count && scope_run_is_within(last + 1, own->id))
            last++;
        span->scope_runs = (struct id_range){own->id, later_ns(last->id, span->scope_runs.last)};
        if (follows && own->id > 0)
            span[-1].scope_runs.last = later_ns(own->id - 1, span[-1].scope_run_id);
    } else if (follows && span[-1].scope_runs.last < INT64_MAX) {
        span->scope_runs.last = later_ns(span->scope_runs.last, span[-1].scope_runs.last);
        if (span[-1].scope_runs.last > 0)
            span->scope_runs.first = span[-1].scope_runs.last + 1;
    }
}

/* With no range to say where a turn begins, the wait before its first launch is its own. */
static void starts_set(struct steps *steps, const struct events *events, const struct turns *turns,
                       struct turn_times *times, enum step_source source)
{
    bool has_wrong_ends = trace_diagnostic(steps->trace, "impossible_times");
    int64_t work_end_ns = UNKNOWN, call_end_ns = 0; /* of all events before the turn */
    for (size_t i = 0, event = 0; i < turns->count; i++) {
        struct step_span *span = &steps->spans[i];
        for (; event < turns->items[i].first; event++) {
            int64_t *end_ns = event_is_work(events, event) ? &work_end_ns : &call_end_ns;
            *end_ns = later_ns(*end_ns, events->items[event].end_ns);
        }
        if (has_wrong_ends && i > 0 && is_known(times[i - 1].work_end_ns))
            times[i - 1].work_end_ns = earlier_ns(times[i - 1].work_end_ns, span->first_work_ns);

        bool is_marked = turns->items[i].run;
        int64_t begun_ns = times[i].host_start_ns;
        if (source == SOURCE_REPLAY || source == SOURCE_NONE) {
            span->start_ns = span->first_work_ns;
        } else if (times[i].follows) {
            int64_t start_ns =
                later_ns(is_marked ? begun_ns : times[i - 1].host_end_ns, times[i - 1].work_end_ns);
            span->start_ns = is_known(start_ns) ? later_ns(start_ns, span[-1].start_ns) : begun_ns;
        } else if (is_known(begun_ns)) {
            if (!is_marked)
                begun_ns = later_ns(begun_ns - missing_wait_ns(times, turns->count, i, true),
                                    earlier_ns(call_end_ns, begun_ns));
            span->start_ns = earlier_ns(later_ns(begun_ns, work_end_ns), span->first_work_ns);
        } else {
            span->start_ns = UNKNOWN;
        }
    }
}

/* The last range of a series has no next one to end at, so it gets the usual wait after a range. */
static int64_t end_find(const struct steps *steps, const struct turns *turns,
                        const struct turn_times *times, size_t index, enum step_source source)
{
    const struct turn *turn = &turns->items[index];
    bool is_last = index + 1 == turns->count;
    if (!is_last && times[index + 1].follows)
        return steps->spans[index + 1].start_ns;
    if (source == SOURCE_REPLAY || source == SOURCE_NONE)
        return times[index].work_end_ns;
    int64_t end_ns = turn_end_ns(&times[index]);
    if (source == SOURCE_SCOPE || !turn->run)
        return end_ns;
    int64_t limit_ns =
        is_last ? trace_meta_integer(steps->trace, "end_ns") : steps->spans[index + 1].start_ns;
    if (turn->idle_run)
        limit_ns = earlier_ns(limit_ns, turn->idle_run->start_ns);
    int64_t wait_ns = missing_wait_ns(times, turns->count, index, false);
    return later_ns(end_ns, is_known(times[index].range_end_ns)
                                ? earlier_ns(times[index].range_end_ns + wait_ns, limit_ns)
                                : UNKNOWN);
}

/* Beside a long kernel that was in flight when the GPU failed, later steps may still be whole. */
static bool span_has_failed(const struct steps *steps, size_t index)
{
    const struct step_span *span = &steps->spans[index];
    return step_span_reaches_fault(steps->trace, span) &&
           (index == 0 || index + 1 == steps->span_count || step_span_flaws(span) ||
            !step_span_reaches_fault(steps->trace, span - 1));
}

static void incomplete_mark(struct steps *steps, const struct turns *turns,
                            const struct turn_times *times, int64_t dropped_until_ns)
{
    bool some_have_times = false; /* else lacking them is no sign of the trace's end */
    for (size_t i = 0; i < steps->span_count; i++)
        some_have_times |= !steps->spans[i].lacks_times;
    bool has_fault = trace_diagnostic(steps->trace, "device_fault");
    bool is_cut = !steps->trace->complete; /* true while no later step is known to be whole */
    for (size_t i = steps->span_count; i-- > 0;) {
        struct step_span *span = &steps->spans[i];
        const struct scope_run *run = turns->items[i].run;
        bool is_open = run && is_known(run->start_ns) && !is_known(run->end_ns);
        bool is_last = i + 1 == steps->span_count;
        /* The launches of a killed program's last moments may have no rows. */
        bool may_lack_rows = run && i > 0 && span->executions.last > 0 &&
                             span->execution_count < span[-1].execution_count;
        bool is_failed = has_fault && span_has_failed(steps, i);
        is_cut &= (span->lacks_times && (some_have_times || is_last)) || is_open ||
                  turns->items[i].is_cut_short || (is_last && may_lack_rows);
        if (is_cut || is_open || is_failed ||
            (is_known(dropped_until_ns) && times[i].host_start_ns <= dropped_until_ns))
            span->state = STEP_INCOMPLETE;
    }
}

/* CUPTI prepares each kernel and graph again at its first launch in a window. */
static void window_warm_up_mark(struct steps *steps, const struct turns *turns)
{
    for (size_t i = 0; i + 1 < turns->count; i++)
        if (turns->items[i].opens_window && !turns->items[i + 1].opens_window)
            steps->spans[i].state = STEP_WARM_UP;
}

/* --counters holds a device's first launch, and a graph's, until it is ready to sample. */
static bool held_steps_mark(struct steps *steps, struct error *err)
{
    if (!is_known(trace_meta_integer(steps->trace, "counters")))
        return true;
    struct query query =
        query_begin(steps->trace, "SELECT start_ns + duration_ns FROM host_spans "
                                  "WHERE cause = 'tracer' AND spent_ns >= ? ORDER BY 1");
    query_bind(&query, 1, MIN_HOLD_NS);
    for (size_t i = 0; query_next(&query);) {
        int64_t end_ns = query_integer(&query, 0);
        while (i + 1 < steps->span_count && steps->spans[i + 1].start_ns < end_ns)
            i++;
        struct step_span *span = &steps->spans[i];
        if (i < steps->span_count && is_known(span->wall_ns) && span->start_ns < end_ns &&
            end_ns <= span->start_ns + span->wall_ns)
            span->state = STEP_WARM_UP;
    }
    return query_end(&query, err);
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
        const struct turn *turn = &turns->items[i];
        times[i] = span_fill(&steps->spans[i], events, *turn, source);
        times[i].follows = step_source_is_loop(source) && i > 0 && turn[-1].end == turn->first &&
                           !turn[-1].ends_series;
        times[i].opens_window = turn->opens_window;
        scope_runs_bound(&steps->spans[i], events->runs, turn->run, times[i].follows);
    }
    if (source == SOURCE_NONE)
        steps->spans->scope_runs = (struct id_range){0, INT64_MAX};
    if (step_source_is_loop(source))
        pauses_find(steps, times);
    starts_set(steps, events, turns, times, source);
    for (size_t i = 0; i < turns->count; i++) {
        struct step_span *span = &steps->spans[i];
        int64_t end_ns = end_find(steps, turns, times, i, source);
        bool has_times = is_known(span->start_ns) && end_ns >= span->start_ns &&
                         !turn_spans_windows(events, turns->items[i]);
        span->wall_ns = has_times ? end_ns - span->start_ns : UNKNOWN;
    }
    steps_share_time(steps);
    window_warm_up_mark(steps, turns);
    bool is_ok = source == SOURCE_NONE || held_steps_mark(steps, err);
    if (source != SOURCE_NONE)
        incomplete_mark(steps, turns, times, dropped_until_ns);
    free(times);
    return is_ok;
}
