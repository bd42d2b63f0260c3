#include "model/step/step_window.h"

#include "trace/query.h"

#include <stdlib.h>

extern const char model_step_sql_probe_executions_sql[], model_step_sql_probe_launches_sql[],
    model_step_sql_probe_host_calls_sql[];

enum {
    DISORDER_NS = 1000000 /* by which a row may be earlier than one with a lower id */
};

static const struct id_range ALL_IDS = {0, INT64_MAX}, NO_IDS = {1, 0};

bool window_has_run(const struct window *window, int64_t scope_run_id)
{
    return !window->run_ids || bsearch(&scope_run_id, window->run_ids, window->run_count,
                                       sizeof *window->run_ids, integer_compare);
}

/* A probe gives the first row from an id on: its id, a time that it was issued no earlier than, one
 * that it was issued no later than, and its place among the executions. Any row that is certainly
 * outside the step bounds the range, so the times need not rise with the ids. */
static void range_narrow(struct query *probe, const struct window *window, struct id_range *range,
                         struct id_range *executions)
{
    for (int64_t low = range->first, high = range->last; low < high;) {
        int64_t middle = low + (high - low) / 2;
        query_bind(probe, 1, middle);
        int64_t latest_ns = query_next(probe) ? query_integer(probe, 2) : UNKNOWN;
        if (!is_known(latest_ns) || latest_ns >= window->start_ns - DISORDER_NS) {
            high = middle;
            continue;
        }
        range->first = low = middle + 1;
        if (executions)
            executions->first = known_or(query_integer(probe, 3), executions->first);
    }
    for (int64_t low = range->first, high = range->last; low < high;) {
        int64_t middle = low + (high - low) / 2;
        query_bind(probe, 1, middle);
        if (!query_next(probe)) {
            high = middle;
        } else if (query_integer(probe, 1) <= window->end_ns) {
            low = middle + 1;
        } else {
            high = middle;
            range->last = query_integer(probe, 0);
            if (executions)
                executions->last = known_or(query_integer(probe, 3), executions->last);
        }
    }
}

static bool range_find(const struct trace *trace, const char *probe_sql,
                       const struct window *window, struct id_range *range,
                       struct id_range *executions, struct error *err)
{
    struct query probe = query_begin(trace, probe_sql);
    range->first = range->first < 0 ? 0 : range->first;
    range_narrow(&probe, window, range, executions);
    return query_end(&probe, err);
}

bool window_ranges_find(struct window *window, const struct trace *trace, struct error *err)
{
    window->executions = window->launches = window->host_calls = ALL_IDS;
    return range_find(trace, model_step_sql_probe_launches_sql, window, &window->launches,
                      &window->executions, err) &&
           range_find(trace, model_step_sql_probe_executions_sql, window, &window->executions, NULL,
                      err) &&
           range_find(trace, model_step_sql_probe_host_calls_sql, window, &window->host_calls, NULL,
                      err);
}

/* Widens the window by the last finished run of `scope` below `before_id`, and returns its id. */
static int64_t root_add(struct window *window, struct query *query, const struct node *scope,
                        int64_t before_id)
{
    query_bind(query, 1, scope->id);
    query_bind(query, 2, before_id);
    if (!query_next(query))
        return UNKNOWN;
    int64_t start_ns = query_integer(query, 1);
    int64_t end_ns = known_add(start_ns, query_integer(query, 2));
    if (start_ns < -WINDOW_MAX_NS || end_ns < start_ns || end_ns > WINDOW_MAX_NS) {
        start_ns = -WINDOW_MAX_NS; /* a reported brick has no start */
        end_ns = WINDOW_MAX_NS;
    }
    window->start_ns = start_ns < window->start_ns ? start_ns : window->start_ns;
    window->end_ns = end_ns > window->end_ns ? end_ns : window->end_ns;
    return query_integer(query, 0);
}

/* Finds a run of each of the step's scopes, from the last scope to the first. */
static bool roots_find(struct window *window, const struct step *step, int64_t before_id,
                       int64_t *root_ids, struct error *err)
{
    struct query query = query_begin(
        step->trace, "SELECT id, start_ns, duration_ns FROM scope_runs WHERE node_id = ? AND "
                     "id < ? AND (duration_ns IS NOT NULL OR start_ns IS NULL) "
                     "ORDER BY id DESC LIMIT 1");
    window->start_ns = INT64_MAX;
    window->end_ns = -INT64_MAX;
    for (size_t i = step->scope_count; i-- > 0 && is_known(before_id);)
        before_id = root_ids[i] = root_add(window, &query, step->scopes[i], before_id);
    window->id = before_id;
    window->found = is_known(before_id);
    return query_end(&query, err);
}

static bool runs_collect(struct window *window, const struct step *step, const int64_t *root_ids,
                         struct error *err)
{
    struct query query =
        query_begin(step->trace,
                    "SELECT id, parent_run_id, start_ns FROM scope_runs WHERE id >= ? ORDER BY id");
    query_bind(&query, 1, root_ids[0]);
    size_t capacity = 0;
    size_t next_root = 0;
    window->run_ids = memory_grow(NULL, 0, &capacity, sizeof *window->run_ids);
    while (query_next(&query) && query_integer(&query, 2) <= window->end_ns + DISORDER_NS) {
        int64_t id = query_integer(&query, 0);
        if (next_root < step->scope_count && id == root_ids[next_root])
            next_root++;
        else if (!window_has_run(window, query_integer(&query, 1)))
            continue;
        APPEND(window->run_ids, window->run_count, capacity) = id;
    }
    return query_end(&query, err);
}

static bool scope_window_find(struct window *window, const struct step *step, int64_t before_id,
                              struct error *err)
{
    int64_t *root_ids = memory_array(step->scope_count, sizeof *root_ids);
    bool succeeded = roots_find(window, step, before_id, root_ids, err) &&
                     (!window->found || runs_collect(window, step, root_ids, err));
    free(root_ids);
    return succeeded && (!window->found || window_ranges_find(window, step->trace, err));
}

static bool replay_window_find(struct window *window, const struct step *step, int64_t before_id,
                               struct error *err)
{
    struct query query = query_begin(
        step->trace, "SELECT id FROM launches WHERE graph_id = ? AND id < ? ORDER BY id DESC");
    query_bind(&query, 1, step->graph->id);
    query_bind(&query, 2, before_id);
    window->found = query_next(&query);
    window->id = window->found ? query_integer(&query, 0) : UNKNOWN;
    window->launches = (struct id_range){window->id, window->id};
    window->executions = window->host_calls = NO_IDS;
    return query_end(&query, err);
}

bool window_find(struct window *window, const struct step *step, int64_t before_id,
                 struct error *err)
{
    *window = (struct window){
        .found = before_id == INT64_MAX,
        .id = UNKNOWN,
        .start_ns = UNKNOWN,
        .end_ns = UNKNOWN,
        .executions = ALL_IDS,
        .launches = ALL_IDS,
        .host_calls = ALL_IDS,
    };
    if (step->kind == STEP_SCOPE)
        return scope_window_find(window, step, before_id, err);
    return step->kind == STEP_NONE || replay_window_find(window, step, before_id, err);
}

void window_free(struct window *window)
{
    free(window->run_ids);
    *window = (struct window){0};
}
