#include "export/html/steps.h"

#include "analysis/slow_steps.h"
#include "model/step/busy.h"

enum {
    MAX_KINDS = 200,
    MAX_COLUMNS = 400,                /* of points */
    MAX_READ_EXECUTIONS = 500 * 1000, /* for the points' exposed communication */
};

enum mark {
    MARK_STEADY,
    MARK_OTHER_KIND,
    MARK_SLOW,
    MARK_WARM_UP,
    MARK_PAUSED,
    MARK_INCOMPLETE,
    MARK_COUNT,
};

struct point {
    size_t count;
    double sum_ns;
    const struct step_span *longest;
};

struct history {
    const struct steps *steps;
    json_t *points;
    int64_t most_executions; /* of a step that is read; UNKNOWN if none is */
    struct busy *busy;
    struct error *err;
};

static void kind_add(json_t *kinds, const struct step_profile *profile)
{
    if (!profile || json_array_size(kinds) >= MAX_KINDS)
        return;
    double idle_ns[IDLE_CAUSE_COUNT] = {0};
    for (size_t i = 0; i < profile->idle_count; i++)
        idle_ns[profile->idle[i].cause] += profile->idle[i].ns;
    json_t *causes = json_array();
    for (enum idle_cause cause = 0; cause < IDLE_CAUSE_COUNT; cause++)
        if (idle_ns[cause] > 0)
            json_array_append_new(causes, json_pack("{ss so}", "cause", idle_cause_name(cause),
                                                    "ns", json_known(known_round(idle_ns[cause]))));
    const struct step_kind *kind = profile->kind;
    json_array_append_new(
        kinds, json_pack("{sI so sI so so sb sb sb so}", "index", (json_int_t)kind->index, "name",
                         json_text(kind->name), "count", (json_int_t)profile->step_count, "wall_ns",
                         json_known(known_round(profile->wall_ns)), "busy_ns",
                         json_known(known_round(profile->busy_ns)), "estimated",
                         profile->is_estimated, "idle_estimated", profile->is_idle_estimated,
                         "lacks_times", profile->has_untimed_work, "idle_causes", causes));
}

json_t *kinds_json(const struct node_times *times)
{
    size_t chosen = times->steps->chosen->index;
    json_t *kinds = json_array();
    kind_add(kinds, times->profiles[chosen]);
    for (size_t i = 0; i < times->steps->kind_count; i++)
        if (i != chosen)
            kind_add(kinds, times->profiles[i]);
    return kinds;
}

static enum mark mark_of(const struct steps *steps, const struct step_span *span)
{
    switch (span->state) {
    case STEP_WARM_UP:
        return MARK_WARM_UP;
    case STEP_PAUSED:
        return MARK_PAUSED;
    case STEP_INCOMPLETE:
        return MARK_INCOMPLETE;
    default:
        return span->kind != steps->chosen ? MARK_OTHER_KIND
               : step_is_slow(span)        ? MARK_SLOW
                                           : MARK_STEADY;
    }
}

static int64_t exposed_ns(const struct history *history, const struct step_span *span)
{
    struct step_times times = {UNKNOWN, UNKNOWN};
    if (span->execution_count <= history->most_executions)
        step_times_read(&times, history->busy, history->steps, span, history->err);
    return times.exposed_ns;
}

static json_t *point_json(const struct history *history, const struct point *point, enum mark mark)
{
    static const char *const names[MARK_COUNT] = {
        [MARK_STEADY] = "steady", [MARK_OTHER_KIND] = "other kind",
        [MARK_SLOW] = "slow",     [MARK_WARM_UP] = "warm-up",
        [MARK_PAUSED] = "paused", [MARK_INCOMPLETE] = "incomplete"};
    const struct step_span *span = point->longest;
    return json_pack(
        "{ss sI so sI so so so sI}", "mark", names[mark], "count", (json_int_t)point->count,
        "wall_ns", json_known(known_round(point->sum_ns / (double)point->count)), "number",
        (json_int_t)(span - history->steps->spans) + 1, "max_ns", json_known(span->share_ns),
        "start_ns", json_known(span->start_ns), "exposed_ns", json_known(exposed_ns(history, span)),
        "kind", (json_int_t)span->kind->index);
}

static void column_add(const struct history *history, size_t first, size_t count)
{
    const struct steps *steps = history->steps;
    struct point points[MARK_COUNT] = {0};
    for (size_t i = first; i < first + count && i < steps->span_count; i++) {
        const struct step_span *span = &steps->spans[i];
        if (!is_known(span->wall_ns))
            continue;
        struct point *point = &points[mark_of(steps, span)];
        point->count++;
        point->sum_ns += (double)span->share_ns;
        if (!point->longest || span->share_ns > point->longest->share_ns)
            point->longest = span;
    }
    for (enum mark mark = 0; mark < MARK_COUNT; mark++)
        if (points[mark].longest)
            json_array_append_new(history->points, point_json(history, &points[mark], mark));
}

json_t *history_json(const struct steps *steps, struct error *err)
{
    size_t per_column = (steps->span_count + MAX_COLUMNS - 1) / MAX_COLUMNS;
    struct busy busy = {0};
    struct history history = {steps, json_array(), UNKNOWN, &busy, err};
    if (trace_communicates(steps->trace))
        history.most_executions = (int64_t)(MAX_READ_EXECUTIONS * per_column / steps->span_count);
    for (size_t i = 0; steps->chosen->source != SOURCE_NONE && i < steps->span_count;
         i += per_column)
        column_add(&history, i, per_column);
    busy_free(&busy);
    return history.points;
}
