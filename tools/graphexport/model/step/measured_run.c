#include "model/step/measured_run.h"

#include "model/step/data_loss.h"
#include "trace/query.h"

extern const char model_step_sql_timed_executions_sql[], model_step_sql_timed_launches_sql[];

enum {
    MAX_TRIES = 100,
    MAX_PASSED_EXECUTIONS = 1000000,
    MAX_ROWS_OUTSIDE = 100000,
};

/* Raises `*id` to the first scope run of `sql` that lies in a step, or to INT64_MAX if too many
 * that lie outside come before it. */
static bool timed_run_find(const struct step *step, const char *sql, int64_t *id, struct error *err)
{
    struct query query = query_begin(step->trace, sql);
    int64_t found = UNKNOWN;
    for (int rows = 0; !is_known(found) && query_next(&query); rows++) {
        const struct node *scope = trace_node(step->trace, query_integer(&query, 1));
        if (scope && step_has(step, scope))
            found = query_integer(&query, 0);
        else if (rows == MAX_ROWS_OUTSIDE)
            found = INT64_MAX;
    }
    *id = found > *id ? found : *id;
    return query_end(&query, err);
}

static bool timed_launch_find(const struct step *step, int64_t *id, struct error *err)
{
    struct query query = query_begin(
        step->trace,
        "SELECT id FROM launches WHERE graph_id = ? AND duration_ns IS NOT NULL ORDER BY id DESC");
    query_bind(&query, 1, step->graph->id);
    if (query_next(&query))
        *id = query_integer(&query, 0);
    return query_end(&query, err);
}

bool untimed_tail_skip(const struct step *step, int64_t *before_id, struct error *err)
{
    if (step->trace->complete || step->kind == STEP_NONE || step->gpu_ns <= 0 ||
        *before_id != INT64_MAX)
        return true;
    int64_t id = UNKNOWN;
    bool succeeded = step->graph
                         ? timed_launch_find(step, &id, err)
                         : timed_run_find(step, model_step_sql_timed_executions_sql, &id, err) &&
                               timed_run_find(step, model_step_sql_timed_launches_sql, &id, err);
    if (is_known(id))
        *before_id = known_add(id, 1);
    return succeeded;
}

/* A graph of this run whose nodes were timed, but only in other replays; NULL if there is none. */
static const struct graph *unsampled_graph(const struct step_run *run)
{
    for (size_t i = 0; i < run->launch_count; i++) {
        const struct launch *launch = &run->launches[i];
        if (launch->graph && launch->execution_count == 0 && launch->graph->total_ns > 0)
            return launch->graph;
    }
    return NULL;
}

/* Lowers `*before_id` past the steps after the graph's previous replay with its nodes' times. */
static bool unsampled_skip(const struct step *step, const struct step_run *run,
                           const struct graph *graph, int64_t *before_id, struct error *err)
{
    struct query query =
        query_begin(step->trace, "SELECT id, scope_run_id FROM launches WHERE id < ? AND "
                                 "graph_id = ? AND detail = 'nodes' ORDER BY id DESC");
    query_bind(&query, 1, run->launches[0].id);
    query_bind(&query, 2, graph->id);
    int64_t id = query_next(&query) ? query_integer(&query, step->kind == STEP_SCOPE) : 0;
    if (is_known(id) && id < *before_id && step->scope_count <= 1)
        *before_id = id + 1;
    return query_end(&query, err);
}

bool step_run_load_measured(struct step_run *run, const struct step *step, int64_t before_id,
                            struct error *err)
{
    *run = (struct step_run){0};
    int64_t limit_id = before_id;
    if (!untimed_tail_skip(step, &limit_id, err))
        return false;
    int64_t partial_limit_id = UNKNOWN; /* gives the last step that lacks only some times */
    size_t passed = 0;
    for (int tries = 0; tries < MAX_TRIES && passed < MAX_PASSED_EXECUTIONS; tries++) {
        if (!step_run_load(run, step, limit_id, err))
            return false;
        if (!run->found)
            break;
        const struct graph *graph = unsampled_graph(run);
        if (step->kind == STEP_NONE || (!graph && !step_run_is_partial(step->trace, run)))
            return true;
        if (!graph && !is_known(partial_limit_id))
            partial_limit_id = limit_id;
        passed += step_run_size(run);
        limit_id = run->id;
        if (graph && !unsampled_skip(step, run, graph, &limit_id, err))
            return false;
        step_run_free(run);
    }
    return step_run_load(run, step, known_or(partial_limit_id, before_id), err);
}
