#include "model/step/non_capture_runs.h"

#include "trace/scope_index.h"

#include <stdlib.h>
#include <string.h>

/* The scope at this path or, failing that, the nearest around it; NULL if there is none. */
static const struct node *innermost_find(const struct scope_index *index, const char *path)
{
    char *outer = memory_text(path);
    const struct node *scope = scope_index_find(index, outer);
    for (char *slash; !scope && (slash = strrchr(outer, '/'));) {
        *slash = '\0';
        scope = scope_index_find(index, outer);
    }
    free(outer);
    return scope;
}

/* By node index: how many runs of a scope of graph 0 went into graphs. */
static int64_t *captures_create(const struct trace *trace)
{
    int64_t *captures = memory_array(trace->node_count, sizeof *captures);
    struct scope_index index = scope_index_create(trace);
    for (size_t i = 0; i < trace->graph_count; i++) {
        const struct graph *graph = &trace->graphs[i];
        int64_t builds = known_or(graph->build_count, 1);
        const struct node *broken =
            graph->failed && graph->error_path ? innermost_find(&index, graph->error_path) : NULL;
        for (const struct node *scope = broken; scope; scope = scope->parent)
            captures[scope->index] = known_add(captures[scope->index], builds);
        for (size_t k = 0; !broken && graph->id != 0 && k < graph->node_count; k++) {
            const struct node *captured = graph->nodes[k];
            const struct node *scope =
                node_is_scope(captured) ? scope_index_find(&index, captured->inner_path) : NULL;
            if (scope)
                captures[scope->index] = known_add(
                    captures[scope->index],
                    known_or(known_round((double)captured_runs(captured) * (double)builds),
                             INT64_MAX));
        }
    }
    scope_index_free(&index);
    return captures;
}

/* In how many of its parent's runs the child had work, assuming that it was spread evenly.
 * Subtracting the captures is not enough: a capture during a pause, or one that was instantiated
 * twice, would be miscounted. */
static int64_t runs_shown(const struct node *child, const int64_t *runs, const int64_t *working)
{
    int64_t outer = runs[child->parent->index];
    int64_t count = runs[child->index];
    if (!node_is_scope(child))
        return (child->kernel || child->stats.timed_count > 0) && count <= outer ? count : 0;
    if (!is_known(child->stats.total_ns) || count <= 0)
        return 0;
    if (count <= outer)
        return working[child->index];
    return known_round((double)working[child->index] * (double)outer / (double)count);
}

int64_t *non_capture_runs_create(const struct trace *trace, const int64_t *runs)
{
    int64_t *captures = captures_create(trace);
    int64_t *working = memory_array(trace->node_count, sizeof *working);
    int64_t *replays = memory_array(trace->node_count, sizeof *replays);
    for (size_t i = trace->node_count; i-- > 0;) {
        const struct node *node = &trace->nodes[i];
        if (node->kind == NODE_GRAPH_LAUNCH || (node_is_overflow(node) && !node_is_scope(node)))
            replays[i] = runs[i];
        if (node->parent)
            replays[node->parent->index] = known_add(replays[node->parent->index], replays[i]);
        if (node->graph->id != 0 || !node_is_scope(node))
            continue;
        int64_t all = runs[i] > 0 ? runs[i] : 1;
        int64_t count = all - captures[i];
        /* A run that captured may have gone on to replay, as far as there are replays for it. */
        for (const struct node *child = node->first_child; child; child = child->next_sibling) {
            int64_t others = replays[i] - replays[child->index];
            int64_t shown = known_add(runs_shown(child, runs, working), others);
            shown = shown > replays[i] ? shown : replays[i];
            count = shown > count ? shown : count;
        }
        working[i] = count > 0 && count < all ? count : all;
    }
    free(replays);
    free(captures);
    return working;
}
