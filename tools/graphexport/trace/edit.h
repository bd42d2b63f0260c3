/* Changes to the scopes of a loaded trace. The file stays as it is.
 *
 *     struct trace_edit edit = {trace};
 *     struct node *layer = edit_add_scope(&edit, kernel->graph, kernel->parent, "layer 0");
 *     layer->kind = NODE_LAYER;
 *     layer->own_layer = 0;
 *     edit_move(&edit, kernel, layer);
 *     edit_commit(&edit);
 *
 * Until the commit, the trace's lists and whatever a node derives from its parent stay as they
 * were. The commit moves the nodes, so that pointers to them and their indices end; ids last. */
#ifndef GRAPHEXPORT_TRACE_EDIT_H
#define GRAPHEXPORT_TRACE_EDIT_H

#include "trace/trace.h"

struct trace_edit {
    struct trace *trace;
    struct node **added; /* their indices follow those of trace->nodes */
    size_t added_count, added_capacity;
    struct removal *removals;
    size_t removal_count, removal_capacity;
    struct edge *edges; /* added */
    size_t edge_count, edge_capacity;
    bool has_moves;
};

/* A scope with a new id and no runs. `parent` may be NULL, and `name` is copied. The caller may set
 * its kind, own_layer, own_category and stats.count, and must keep within TRACE_MAX_DEPTH. */
struct node *edit_add_scope(struct trace_edit *edit, const struct graph *graph,
                            const struct node *parent, const char *name);

/* A copy of a piece of work or a graph_launch, with a new id and no edges. The caller sets its
 * stats, and gives it runs through trace/moved_runs.h. */
struct node *edit_add_copy(struct trace_edit *edit, const struct node *node,
                           const struct node *parent);

void edit_add_edge(struct trace_edit *edit, struct edge edge);
void edit_remove_edge(struct trace_edit *edit, const struct edge *edge);

/* `parent` is NULL, or a scope of the node's graph that does not lie under the node. */
void edit_move(struct trace_edit *edit, const struct node *node, const struct node *parent);

/* Gives the runs, totals and edges of `node` to `heir`, which stays. With no heir, `node` is a
 * scope, whose runs vanish, or has no runs left. Either way, the caller moves its children. */
void edit_remove(struct trace_edit *edit, const struct node *node, const struct node *heir);

/* Orders the nodes so that parents come first, and derives their depth, path, layer and category,
 * the totals of scopes and the trace's lists. `edit` is then empty. */
void edit_commit(struct trace_edit *edit);

#endif
