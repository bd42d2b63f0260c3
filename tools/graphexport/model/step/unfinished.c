#include "model/step/unfinished.h"

#include "model/step/data_loss.h"
#include "model/step/step_window.h"
#include "trace/query.h"

#include <stdlib.h>
#include <string.h>

extern const char model_step_sql_last_scope_runs_sql[];

enum {
    MAX_ROWS = 200000 /* of each table */
};

struct tail_run {
    int64_t id, parent_run_id, start_ns;
    const struct node *scope;
    bool is_open, is_left_out;
};

struct tail {
    const struct step *step;
    struct tail_run *runs; /* the trace's last, newest first */
    size_t run_count;
    struct window window; /* of those that lie in an unfinished step */
    int64_t *left_out;    /* by node index */
};

static bool runs_load(struct tail *tail, struct error *err)
{
    const struct trace *trace = tail->step->trace;
    struct query query = query_begin(trace, model_step_sql_last_scope_runs_sql);
    query_bind(&query, 1, MAX_ROWS);
    size_t capacity = 0;
    while (query_next(&query)) {
        const struct node *scope = trace_node(trace, query_integer(&query, 3));
        if (!scope)
            continue;
        APPEND(tail->runs, tail->run_count, capacity) = (struct tail_run){
            .id = query_integer(&query, 0),
            .parent_run_id = query_integer(&query, 1),
            .start_ns = query_integer(&query, 2),
            .scope = scope,
            .is_open = query_integer(&query, 4) == 1,
        };
    }
    return query_end(&query, err);
}

/* Marks the open runs of the step's scopes and, where several take turns, the runs by which some
 * are ahead of the rest. Returns how many whole steps are left. */
static int64_t roots_mark(struct tail *tail)
{
    const struct step *step = tail->step;
    int64_t *kept = memory_array(step->trace->node_count, sizeof *kept); /* 0 for other scopes */
    for (size_t i = 0; i < step->scope_count; i++)
        kept[step->scopes[i]->index] = known_or(step->scopes[i]->stats.count, 0);
    for (struct tail_run *run = tail->runs; run < tail->runs + tail->run_count; run++) {
        run->is_left_out = run->is_open && kept[run->scope->index] > 0;
        kept[run->scope->index] -= run->is_left_out;
    }
    int64_t steps = INT64_MAX;
    for (size_t i = 0; i < step->scope_count; i++)
        if (kept[step->scopes[i]->index] < steps)
            steps = kept[step->scopes[i]->index];
    for (struct tail_run *run = tail->runs; run < tail->runs + tail->run_count; run++)
        if (!run->is_left_out && kept[run->scope->index] > steps) {
            run->is_left_out = true;
            kept[run->scope->index]--;
        }
    free(kept);
    return steps;
}

/* Puts the marked runs, and all inside them, into the window. */
static void runs_collect(struct tail *tail)
{
    struct window *window = &tail->window;
    *window = (struct window){.start_ns = WINDOW_MAX_NS, .end_ns = WINDOW_MAX_NS};
    window->run_ids = memory_array(tail->run_count + 1, sizeof *window->run_ids);
    for (size_t i = tail->run_count; i-- > 0;) {
        const struct tail_run *run = &tail->runs[i];
        if (!run->is_left_out && !window_has_run(window, run->parent_run_id))
            continue;
        window->run_ids[window->run_count++] = run->id;
        tail->left_out[run->scope->index]++;
        if (run->start_ns >= -WINDOW_MAX_NS && run->start_ns < window->start_ns)
            window->start_ns = run->start_ns;
    }
}

/* `sql` gives a node and a scope run for each row from an id on. False if they are too many. */
static bool rows_count(struct tail *tail, const char *sql, int64_t first_id, struct error *err)
{
    struct query query = query_begin(tail->step->trace, sql);
    query_bind(&query, 1, first_id);
    size_t rows = 0;
    for (; rows < MAX_ROWS && query_next(&query); rows++) {
        const struct node *node = trace_node(query.trace, query_integer(&query, 0));
        if (node && window_has_run(&tail->window, query_integer(&query, 1)))
            tail->left_out[node->index]++;
    }
    return query_end(&query, err) && rows < MAX_ROWS;
}

/* A killed program's last launches are counted in the aggregates, but have no rows. For work that
 * runs at most once in each run of its scope, any runs beyond the scope's finished runs belong to
 * the unfinished step. */
static void rowless_work_count(struct tail *tail)
{
    const struct trace *trace = tail->step->trace;
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (!node_is_gpu_work(node) || !node->parent || node->stats.count <= 0 ||
            node->stats.count > node->parent->stats.count)
            continue;
        int64_t room = node->parent->stats.count - tail->left_out[node->parent->index];
        if (node->stats.count - tail->left_out[i] > room)
            tail->left_out[i] = node->stats.count - room;
    }
}

static bool work_count(struct tail *tail, struct error *err)
{
    static const char executions_sql[] =
        "SELECT iif(launch_id IS NULL, node_id, NULL), scope_run_id FROM executions WHERE id >= ?";
    const struct window *window = &tail->window;
    if (!window_ranges_find(&tail->window, tail->step->trace, err) ||
        !rows_count(tail, executions_sql, window->executions.first, err) ||
        !rows_count(tail, "SELECT node_id, scope_run_id FROM launches WHERE id >= ?",
                    window->launches.first, err) ||
        !rows_count(tail, "SELECT node_id, scope_run_id FROM host_calls WHERE id >= ?",
                    window->host_calls.first, err))
        return false;
    rowless_work_count(tail);
    return true;
}

static bool reaches_step(const struct tail *tail)
{
    for (size_t i = 0; i < tail->run_count; i++)
        if (tail->runs[i].scope == tail->step->scope)
            return true;
    return tail->run_count < MAX_ROWS;
}

static bool may_be_open(const struct trace *trace, const struct node *scope)
{
    for (size_t i = 0; i < trace->diagnostic_count; i++) {
        const struct diagnostic *diagnostic = &trace->diagnostics[i];
        if (strcmp(diagnostic->code, "unclosed_range") == 0 && diagnostic->subject &&
            strcmp(diagnostic->subject, scope->inner_path) == 0)
            return true;
    }
    return !trace->complete;
}

static enum step_ending tail_read(struct tail *tail)
{
    struct error err = {""}; /* rows that cannot be read leave the question open */
    if (!runs_load(tail, &err) ||
        (may_be_open(tail->step->trace, tail->step->scope) && !reaches_step(tail)))
        return ENDING_MAYBE_UNFINISHED;
    if (tail->run_count == 0)
        return ENDING_FINISHED;
    int64_t steps = roots_mark(tail);
    runs_collect(tail);
    if (tail->window.run_count == 0)
        return ENDING_FINISHED;
    return steps > 0 && work_count(tail, &err) ? ENDING_LEFT_OUT : ENDING_MAYBE_UNFINISHED;
}

struct unfinished unfinished_find(const struct step *step)
{
    const struct trace *trace = step->trace;
    struct tail tail = {.step = step, .left_out = memory_array(trace->node_count, sizeof(int64_t))};
    struct unfinished unfinished = {
        .ending = step->scope && trace_has_open_ranges(trace) ? tail_read(&tail) : ENDING_FINISHED,
        .finished_runs = memory_array(trace->node_count, sizeof(int64_t)),
        .open_runs = memory_array(trace->node_count, sizeof(int64_t)),
    };
    for (size_t i = 0; i < trace->node_count; i++) {
        int64_t runs = known_or(trace->nodes[i].stats.count, 0);
        int64_t left_out = unfinished.ending == ENDING_LEFT_OUT ? tail.left_out[i] : 0;
        unfinished.finished_runs[i] = runs > left_out ? runs - left_out : 0;
    }
    for (size_t i = 0; i < tail.run_count; i++)
        unfinished.open_runs[tail.runs[i].scope->index] += tail.runs[i].is_open;
    window_free(&tail.window);
    free(tail.runs);
    free(tail.left_out);
    return unfinished;
}

void unfinished_free(struct unfinished *unfinished)
{
    free(unfinished->finished_runs);
    free(unfinished->open_runs);
}
