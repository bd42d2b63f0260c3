/* Saying once what holds in many layers. */
#ifndef GRAPHEXPORT_TRACE_LAYERS_H
#define GRAPHEXPORT_TRACE_LAYERS_H

#include "trace/trace.h"

/* The path of a scope with its own name, or of the scope that holds other work. */
const char *node_scope_path(const struct node *node);

/* That path with a star for the index of the node's layer, wherever the layer's name occurs. It is
 * equal for the same place in all layers, and works as a glob. The caller frees it. */
char *layer_pattern(const struct node *node);

/* "0-3, 7". Sorts `layers`, which may repeat. The caller frees it. */
char *layer_list(int64_t *layers, size_t count);

#endif
