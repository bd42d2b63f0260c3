#include "model/step/extent.h"

#include "model/step/step.h"
#include "trace/query.h"

#include <inttypes.h>
#include <stdlib.h>

/* A step's first scope run, or its launch, which has no times. */
struct step_start {
    int64_t id, start_ns, end_ns;
};

/* The caller frees `*starts`. */
static bool starts_read(const struct step *step, struct step_start **starts, size_t *count,
                        struct error *err)
{
    bool is_scope = step->kind == STEP_SCOPE;
    struct query query = query_begin(
        step->trace, is_scope
                         ? "SELECT id, start_ns, duration_ns FROM scope_runs "
                           "WHERE node_id = ? AND duration_ns IS NOT NULL ORDER BY id"
                         : "SELECT id, NULL, NULL FROM launches WHERE graph_id = ? ORDER BY id");
    query_bind(&query, 1, is_scope ? step->scopes[0]->id : step->graph->id);
    for (size_t capacity = 0; query_next(&query);) {
        int64_t start_ns = query_integer(&query, 1);
        int64_t end_ns =
            is_known(start_ns) ? known_add(start_ns, query_integer(&query, 2)) : UNKNOWN;
        *starts = memory_grow(*starts, *count, &capacity, sizeof **starts);
        (*starts)[(*count)++] = (struct step_start){query_integer(&query, 0), start_ns, end_ns};
    }
    return query_end(&query, err);
}

static void range_widen(struct id_range *range, struct id_range other)
{
    range->first = other.first < range->first ? other.first : range->first;
    range->last = other.last > range->last ? other.last : range->last;
}

/* Takes in the last step that begins before the scope run `before_id`. */
static bool extent_widen(struct extent *extent, const struct step *step, int64_t before_id,
                         struct error *err)
{
    struct window window = {0};
    if (window_find(&window, step, before_id, err) && window.found && window.run_count > 0) {
        range_widen(&extent->executions, window.executions);
        range_widen(&extent->launches, window.launches);
        range_widen(&extent->host_calls, window.host_calls);
        range_widen(&extent->scope_runs,
                    (struct id_range){window.id, window.run_ids[window.run_count - 1]});
    } else if (!error_is_set(err)) {
        error_set(err, "%s holds only a part of that step; pick another", step->trace->path);
    }
    window_free(&window);
    return !error_is_set(err);
}

/* The first and the last step bound the rest, but for those of other threads that are still open
 * when the last begins. Both count from 1. */
static bool scope_steps_bound(struct extent *extent, const struct step *step,
                              const struct step_start *starts, int64_t count, int64_t first,
                              int64_t last, struct error *err)
{
    const struct id_range none = {INT64_MAX, 0};
    extent->executions = extent->launches = extent->host_calls = extent->scope_runs = none;
    extent->by_scope_run = true;
    for (int64_t i = first; i <= last; i++) {
        bool is_bound = i == first || i == last || starts[i - 1].end_ns > starts[last - 1].start_ns;
        if (is_bound && !extent_widen(extent, step, i < count ? starts[i].id : INT64_MAX, err))
            return false;
    }
    return true;
}

static bool replay_steps_bound(struct extent *extent, const struct trace *trace,
                               struct id_range launches, struct error *err)
{
    extent->launches = launches;
    extent->host_calls = extent->scope_runs = (struct id_range){1, 0};
    struct query query = query_begin(trace, "SELECT min(first_execution_id), "
                                            "max(first_execution_id) FROM launches "
                                            "WHERE id IN (?1, ?2)");
    query_bind(&query, 1, launches.first);
    query_bind(&query, 2, launches.last);
    if (query_next(&query))
        extent->executions = (struct id_range){query_integer(&query, 0), query_integer(&query, 1)};
    return query_end(&query, err);
}

static bool steps_pick(struct extent *extent, const struct step *step,
                       const struct extent_request *request, const struct step_start *starts,
                       int64_t count, struct error *err)
{
    int64_t first = request->first_step;
    int64_t last = request->last_step < count ? request->last_step : count;
    if (request->final_steps) {
        first = request->final_steps < count ? count - request->final_steps + 1 : 1;
        last = count;
    }
    if (!starts || first > count)
        return error_set(err, "%s has no step %" PRId64 ": it holds %" PRId64 ", each %s",
                         step->trace->path, first, count, step->description);
    message_print("%s: steps %" PRId64 " to %" PRId64 " of %" PRId64 ", each %s", step->trace->path,
                  first, last, count, step->description);
    if (step->kind == STEP_REPLAY)
        return replay_steps_bound(
            extent, step->trace, (struct id_range){starts[first - 1].id, starts[last - 1].id}, err);
    return scope_steps_bound(extent, step, starts, count, first, last, err);
}

static bool steps_find(struct extent *extent, const struct step *step,
                       const struct extent_request *request, struct error *err)
{
    if (step->kind == STEP_NONE)
        return error_set(err, "%s has no steps, as nothing in it repeats; use --from and --to",
                         step->trace->path);
    struct step_start *starts = NULL;
    size_t count = 0;
    bool succeeded = starts_read(step, &starts, &count, err) &&
                     steps_pick(extent, step, request, starts, (int64_t)count, err);
    free(starts);
    return succeeded;
}

bool extent_find(struct extent *extent, const struct trace *trace,
                 const struct extent_request *request, int64_t shift_ns, struct error *err)
{
    const struct id_range all = {0, INT64_MAX};
    *extent = (struct extent){
        .from_ns = request->from_ns - shift_ns,
        .to_ns = request->to_ns - shift_ns,
        .executions = all,
        .launches = all,
        .host_calls = all,
        .scope_runs = all,
    };
    if (!request->first_step && !request->final_steps)
        return true;
    struct step *step = step_choose(trace, request->step_glob, err);
    bool succeeded = step && steps_find(extent, step, request, err);
    step_free(step);
    return succeeded;
}

bool extent_has_span(const struct extent *extent, int64_t start_ns, int64_t duration_ns)
{
    if (start_ns < -WINDOW_MAX_NS || start_ns > WINDOW_MAX_NS || duration_ns < 0 ||
        duration_ns > WINDOW_MAX_NS)
        return false;
    return start_ns < extent->to_ns &&
           (start_ns >= extent->from_ns || start_ns + duration_ns > extent->from_ns);
}

bool extent_has_run(const struct extent *extent, int64_t scope_run_id)
{
    return !extent->by_scope_run ||
           (scope_run_id >= extent->scope_runs.first && scope_run_id <= extent->scope_runs.last);
}
