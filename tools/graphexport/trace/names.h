/* What reports and pictures call nodes and graphs. All of it still needs escaping. */
#ifndef GRAPHEXPORT_TRACE_NAMES_H
#define GRAPHEXPORT_TRACE_NAMES_H

#include "base/strbuf.h"
#include "trace/trace.h"

/* The path of a scope with its own name, or of the scope that holds other work. */
const char *node_scope_path(const struct node *node);

/* That path with a star for the index of the node's layer, wherever the layer's name occurs. It is
 * equal for the same place in all layers, and works as a glob. */
const char *layer_pattern(const struct node *node, struct arena *arena);

/* "0-3, 7". Sorts `layers`, which may repeat. */
const char *layer_list(int64_t *layers, size_t count, struct arena *arena);

/* Its name, less its layer's at the front: "mlp.up_proj" for "model.layers.3.mlp.up_proj". */
const char *brick_name(const struct node *brick);

/* The operation of a piece of work; failing that, its kind. */
const char *node_operation(const struct node *node);

/* "grid 32×4 · block 128", or a transfer's size and memory. */
struct strbuf node_shape(const struct node *node);

/* "norm.cu:41" */
struct strbuf node_source(const struct node *node);

/* A graph that was built under no scope is named only "graph <id>". */
bool graph_is_nameless(const struct graph *graph);

/* "graph 1: decode", or for a nameless graph with a mark, "graph 1 (norm: grid 8 · block 128)" */
struct strbuf graph_marked_title(const struct graph *graph);

/* "graph 1: decode" */
struct strbuf graph_title(const struct graph *graph);

/* The error of a failed capture, and where it happened. */
struct strbuf graph_failure(const struct graph *graph);

/* Its short name, less its parent's at the front: inside model.layers.0, the scope
 * model.layers.0.mlp reads "mlp". An index stays with its word. */
const char *node_own_name(const struct node *node);

/* Whether `path` is `outer` or lies under it. */
bool path_is_within(const char *path, const char *outer);

#endif
