#include "trace/selection.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct selection {
    bool *has_graph; /* by graph index */
    int *levels;     /* by node index: 1 for a matched scope or a root, and so on; 0 outside */
    bool *shows;     /* by node index */
    struct filter filter;
};

bool glob_matches(const char *glob, const char *text)
{
    return strcmp(glob, text) == 0 || fnmatch(glob, text, 0) == 0;
}

/* Reports show "model.mlp" as "mlp" inside "model". */
static bool inner_name_matches(const struct node *scope, const struct node *outer, const char *glob)
{
    size_t length = strlen(outer->name);
    return length > 0 && strncmp(scope->name, outer->name, length) == 0 &&
           scope->name[length] == '.' && glob_matches(glob, scope->name + length + 1);
}

bool scope_matches(const struct node *scope, const char *glob)
{
    if (!node_is_scope(scope))
        return false;
    size_t path_length = strlen(scope->inner_path);
    for (const struct node *outer = scope->parent; outer; outer = outer->parent) {
        size_t skipped = strlen(outer->inner_path) + 1;
        if (skipped <= path_length && glob_matches(glob, scope->inner_path + skipped))
            return true;
        if (inner_name_matches(scope, outer, glob))
            return true;
    }
    return glob_matches(glob, scope->inner_path);
}

static bool is_id_list(const char *text)
{
    text += strspn(text, " ");
    return isdigit((unsigned char)*text) && text[strspn(text, "0123456789,- ")] == '\0';
}

/* Moves `*cursor` past a number and the spaces around it. Negative if there is none. */
static int64_t id_read(const char **cursor)
{
    char *end;
    int64_t id = strtoll(*cursor, &end, 10);
    id = end == *cursor ? -1 : id;
    *cursor = end + strspn(end, " ");
    return id;
}

static bool graphs_pick_by_id(bool *has_graph, const struct trace *trace, const char *list,
                              struct error *err)
{
    for (const char *cursor = list; *cursor;) {
        int64_t first = id_read(&cursor), last = first;
        if (*cursor == '-') {
            cursor++;
            last = id_read(&cursor);
        }
        if (first < 0 || last < first || (*cursor && *cursor != ','))
            return error_set(err, "--graph %s: write ids and ranges as in 1,4-6", list);
        if (!trace_graph(trace, first))
            return error_set(err, "%s has no graph %" PRId64 "; `tree --depth 1` lists its graphs",
                             trace->path, first);
        for (size_t i = 0; i < trace->graph_count; i++)
            has_graph[i] |= trace->graphs[i].id >= first && trace->graphs[i].id <= last;
        cursor += *cursor == ',';
    }
    return true;
}

static bool graphs_pick(bool *has_graph, const struct trace *trace, const char *graphs,
                        struct error *err)
{
    if (graphs && is_id_list(graphs))
        return graphs_pick_by_id(has_graph, trace, graphs, err);
    bool found = false;
    for (size_t i = 0; i < trace->graph_count; i++) {
        const struct graph *graph = &trace->graphs[i];
        has_graph[i] = !graphs || glob_matches(graphs, graph->name) ||
                       glob_matches(graphs, graph->numbered_name);
        found |= has_graph[i];
    }
    return found || !graphs ||
           error_set(err, "no graph of %s is named '%s'; `tree --depth 1` lists its graphs",
                     trace->path, graphs);
}

static void look_alikes_drop(bool *has_graph, const struct trace *trace)
{
    bool *family_is_taken = memory_array(trace->graph_count, sizeof *family_is_taken);
    for (size_t i = 0; i < trace->graph_count; i++) {
        size_t family = trace->graphs[i].same_as ? trace->graphs[i].same_as->index : i;
        has_graph[i] = has_graph[i] && !family_is_taken[family];
        family_is_taken[family] |= has_graph[i];
    }
    free(family_is_taken);
}

static void nodes_pick(struct selection *selection, const struct trace *trace,
                       const struct filter *filter)
{
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (!selection->has_graph[node->graph->index])
            continue;
        int outer_level = node->parent ? selection->levels[node->parent->index] : 0;
        if (outer_level > 0 || !filter->scope || scope_matches(node, filter->scope))
            selection->levels[i] = outer_level + 1;
    }
    for (size_t i = trace->node_count; i-- > 0;) {
        int level = selection->levels[i];
        selection->shows[i] |= level > 0 && (filter->depth == 0 || level <= filter->depth);
        if (selection->shows[i] && trace->nodes[i].parent)
            selection->shows[trace->nodes[i].parent->index] = true;
    }
}

static bool graphs_keep_matched(struct selection *selection, const struct trace *trace)
{
    bool found = false;
    memset(selection->has_graph, 0, trace->graph_count * sizeof *selection->has_graph);
    for (size_t i = 0; i < trace->node_count; i++)
        if (selection->levels[i] > 0)
            found = selection->has_graph[trace->nodes[i].graph->index] = true;
    return found;
}

static bool selection_fill(struct selection *selection, const struct trace *trace,
                           const struct filter *filter, struct error *err)
{
    if (!graphs_pick(selection->has_graph, trace, filter->graphs, err))
        return false;
    if (filter->unique)
        look_alikes_drop(selection->has_graph, trace);
    nodes_pick(selection, trace, filter);
    return !filter->scope || graphs_keep_matched(selection, trace) ||
           error_set(err, "no scope of %s matches '%s'%s; `tree --top 0` lists its scopes",
                     trace->path, filter->scope, filter->graphs ? " in the chosen graphs" : "");
}

struct selection *selection_create(const struct trace *trace, const struct filter *filter,
                                   struct error *err)
{
    struct selection *selection = memory_array(1, sizeof *selection);
    selection->has_graph = memory_array(trace->graph_count, sizeof *selection->has_graph);
    selection->levels = memory_array(trace->node_count, sizeof *selection->levels);
    selection->shows = memory_array(trace->node_count, sizeof *selection->shows);
    selection->filter = *filter;
    if (selection_fill(selection, trace, filter, err))
        return selection;
    selection_free(selection);
    return NULL;
}

void selection_free(struct selection *selection)
{
    if (!selection)
        return;
    free(selection->has_graph);
    free(selection->levels);
    free(selection->shows);
    free(selection);
}

struct strbuf filter_text(const struct filter *filter)
{
    struct strbuf text = {""};
    if (filter->graphs)
        strbuf_join(&text, "--graph '%s'", filter->graphs);
    if (filter->scope)
        strbuf_join(&text, "--scope '%s'", filter->scope);
    if (filter->depth > 0)
        strbuf_join(&text, "--depth %d", filter->depth);
    if (filter->unique)
        strbuf_join(&text, "--unique");
    return text;
}

const struct filter *selection_filter(const struct selection *selection)
{
    return &selection->filter;
}

bool selection_has_graph(const struct selection *selection, const struct graph *graph)
{
    return selection->has_graph[graph->index];
}

bool selection_has(const struct selection *selection, const struct node *node)
{
    return selection->levels[node->index] > 0;
}

bool selection_has_place(const struct selection *selection, const struct node *scope)
{
    return !selection || !selection_filter(selection)->scope ||
           (scope && selection_has(selection, scope));
}

bool selection_has_replays(const struct selection *selection, const struct node *launch)
{
    return selection->filter.scope && selection_has(selection, launch);
}

bool selection_shows(const struct selection *selection, const struct node *node)
{
    return selection->shows[node->index];
}

bool node_matches(const struct node *node, const char *glob)
{
    if (node_is_scope(node))
        return scope_matches(node, glob);
    return (node->kernel || node_is_gpu_work(node) || node->kind == NODE_OTHER) &&
           (glob_matches(glob, node->name) || glob_matches(glob, node->short_name) ||
            (node->kernel && glob_matches(glob, node->kernel->function->base_name)));
}
