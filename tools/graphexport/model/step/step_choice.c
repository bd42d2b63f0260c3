#include "model/step/step_choice.h"

#include "model/step/data_loss.h"
#include "trace/query.h"
#include "trace/selection.h"

#include <stdlib.h>
#include <string.h>

extern const char model_step_sql_scopes_between_runs_sql[];

struct candidate {
    const struct node *scope;
    int64_t steady_ns; /* of the work that most of its runs hold, so not of tuning in a warm-up */
};

static int by_falling_time(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(right->steady_ns, left->steady_ns),
                    COMPARE(right->scope->stats.total_ns, left->scope->stats.total_ns),
                    COMPARE(right->scope->stats.count, left->scope->stats.count),
                    COMPARE(left->scope->id, right->scope->id));
}

/* The runs of an (overflow) scope are those of different scopes. */
static bool repeats(const struct node *scope)
{
    return scope->stats.count > 1 && !node_is_overflow(scope);
}

/* Puts the outermost scopes that qualify into `candidates`, and returns how many they are. */
static size_t candidates_find(const struct trace *trace, const char *glob,
                              struct candidate *candidates)
{
    struct candidate **around = memory_array(trace->node_count, sizeof(struct candidate *));
    size_t count = 0;
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (node->graph->id != 0)
            continue;
        struct candidate *outer = around[i] = node->parent ? around[node->parent->index] : NULL;
        if (!node_is_scope(node)) {
            if (outer && node->stats.count > outer->scope->stats.count / 2)
                outer->steady_ns = known_add(outer->steady_ns, node_estimated_ns(node));
        } else if (!outer && (glob ? scope_matches(node, glob) : repeats(node))) {
            candidates[count] = (struct candidate){node, UNKNOWN};
            around[i] = &candidates[count++];
        }
    }
    free(around);
    return count;
}

/* Fills `others`, best first. Beside scopes with GPU time, those without are no step. */
static void candidates_list(struct step *step, const char *glob)
{
    struct candidate *candidates = memory_array(step->trace->node_count, sizeof *candidates);
    size_t count = candidates_find(step->trace, glob, candidates);
    qsort(candidates, count, sizeof *candidates, by_falling_time);
    step->others = memory_array(count, sizeof(struct node *));
    for (size_t i = 0; i < count; i++)
        if (is_known(candidates[i].scope->stats.total_ns) ||
            !is_known(candidates[0].scope->stats.total_ns))
            step->others[step->other_count++] = candidates[i].scope;
    free(candidates);
}

static const struct graph *busiest_graph(const struct trace *trace)
{
    const struct graph *best = NULL;
    for (size_t i = 0; i < trace->graph_count; i++) {
        const struct graph *graph = &trace->graphs[i];
        if (graph->id != 0 && graph->launch_count > 0 && graph_is_busier(graph, best))
            best = graph;
    }
    return best;
}

static bool holds_replays(const struct node *scope)
{
    for (const struct node *child = scope->first_child; child; child = child->next_sibling)
        if (child->kind == NODE_GRAPH_LAUNCH || holds_replays(child))
            return true;
    return false;
}

/* The scope of the graph that corresponds to an eager scope. It is found by name, since warm-up and
 * capture often run under different parents. */
static const struct node *captured_scope_find(const struct graph *graph, const struct node *scope)
{
    for (size_t i = 0; i < graph->node_count; i++)
        if (node_is_scope(graph->nodes[i]) && strcmp(graph->nodes[i]->name, scope->name) == 0)
            return graph->nodes[i];
    return NULL;
}

static bool is_warm_up_of(const struct node *scope, const struct graph *graph)
{
    if (holds_replays(scope))
        return false;
    if (!is_known(scope->stats.total_ns))
        return true;
    const struct node *twin = captured_scope_find(graph, scope);
    return twin && twin->stats.count > scope->stats.count;
}

/* `lead` is how many runs one may be ahead of the other. */
static bool may_alternate(const struct node *scope, const struct node *other, int64_t lead)
{
    return other != scope && other->parent == scope->parent && repeats(other) &&
           llabs(other->stats.count - scope->stats.count) <= lead;
}

/* Marks the scopes that ran between the first two runs of the step's scope. */
static bool alternating_scopes_mark(const struct step *step, bool *marks, struct error *err)
{
    int64_t lead = trace_has_open_ranges(step->trace); /* it may end in the middle of a pass */
    bool possible = false;
    for (size_t i = 0; i < step->other_count; i++)
        possible |= may_alternate(step->scope, step->others[i], lead);
    if (!possible)
        return true;
    struct query query = query_begin(step->trace, model_step_sql_scopes_between_runs_sql);
    query_bind(&query, 1, step->scope->id);
    while (query_next(&query)) {
        const struct node *node = trace_node(step->trace, query_integer(&query, 0));
        if (node && may_alternate(step->scope, node, lead))
            marks[node->index] = true;
    }
    return query_end(&query, err);
}

/* Moves the best candidate, and the siblings that belong with it, from `others` to `scopes`. */
static bool scopes_take(struct step *step, bool with_siblings, struct error *err)
{
    const struct trace *trace = step->trace;
    step->kind = STEP_SCOPE;
    step->scope = step->others[0];

    bool *taken = memory_array(trace->node_count, sizeof *taken);
    taken[step->scope->index] = true;
    bool succeeded = !with_siblings || alternating_scopes_mark(step, taken, err);
    size_t kept = 0;
    for (size_t i = 0; i < step->other_count; i++)
        if (!taken[step->others[i]->index])
            step->others[kept++] = step->others[i];
    step->other_count = kept;

    size_t capacity = 0;
    for (size_t i = 0; i < trace->node_count; i++) {
        if (!taken[i])
            continue;
        APPEND(step->scopes, step->scope_count, capacity) = &trace->nodes[i];
    }
    free(taken);
    return succeeded;
}

bool step_find(struct step *step, const char *glob, struct error *err)
{
    candidates_list(step, glob);
    if (glob && step->other_count == 0)
        return error_set(
            err, "no scope that ran in %s matches --step '%s'; `tree --graph 0 --top 0` lists them",
            step->trace->path, glob);
    const struct graph *graph = glob ? NULL : busiest_graph(step->trace);
    if (step->other_count > 0 && !(graph && is_warm_up_of(step->others[0], graph)))
        return scopes_take(step, !glob, err);
    step->kind = graph ? STEP_REPLAY : STEP_NONE;
    step->graph = graph;
    return true;
}
