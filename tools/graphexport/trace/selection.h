/* The part of a trace that --graph, --scope, --depth and --unique ask for. */
#ifndef GRAPHEXPORT_TRACE_SELECTION_H
#define GRAPHEXPORT_TRACE_SELECTION_H

#include "base/strbuf.h"
#include "trace/trace.h"

/* Zeroed, it selects everything. */
struct filter {
    const char *graphs; /* ids and ranges, such as 1,4-6, or a glob on graph names */
    const char *scope;  /* a glob: see scope_matches() */
    int depth;          /* levels to show, from the top or from the matched scope; 0 for all */
    bool unique;        /* leave out a graph if an earlier look-alike is selected */
};

/* As its options were typed: "--graph '1' · --depth 2". Empty if it selects everything. */
struct strbuf filter_text(const struct filter *filter);

struct selection;

/* NULL if the filter names a graph or scope that the trace lacks. Borrows the trace. */
struct selection *selection_create(const struct trace *trace, const struct filter *filter,
                                   struct error *err);

/* Takes NULL. */
void selection_free(struct selection *selection);

/* What it was made from. The text is borrowed from the filter that selection_create() got. */
const struct filter *selection_filter(const struct selection *selection);

/* With --scope, only the graphs that hold a match. */
bool selection_has_graph(const struct selection *selection, const struct graph *graph);

/* For sums: the node is in a selected graph, and is or lies under a matched scope. */
bool selection_has(const struct selection *selection, const struct node *node);

/* For the host's time in `scope`, which is NULL outside all. A NULL selection has every place. */
bool selection_has_place(const struct selection *selection, const struct node *scope);

/* Whether this graph_launch lies in a matched scope, which then holds the work that it replays. */
bool selection_has_replays(const struct selection *selection, const struct node *launch);

/* For trees and pictures: the node is selected and within the depth, or encloses one that is. */
bool selection_shows(const struct selection *selection, const struct node *node);

/* Whether `glob` matches the scope's path or any ending of it, its bare name included: "mlp" and
 * "layer 3/mlp" both match step/layer 3/mlp. Inside "model", "mlp" also matches "model.mlp".
 * An equal text matches whatever brackets it holds. */
bool scope_matches(const struct node *scope, const char *glob);

/* Likewise of a scope, a copy, a memset or other work, or of any of a kernel's names. */
bool node_matches(const struct node *node, const char *glob);

/* fnmatch(), or equality. */
bool glob_matches(const char *glob, const char *text);

#endif
