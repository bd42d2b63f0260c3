/* A topological order of a CUDA graph's nodes. */
#ifndef GRAPHEXPORT_MODEL_OUTLINE_TOPOLOGICAL_ORDER_H
#define GRAPHEXPORT_MODEL_OUTLINE_TOPOLOGICAL_ORDER_H

#include "trace/trace.h"

/* By graph_index, each node's place after all that it depends on. That is the nodes' own order
 * wherever the edges allow it. The caller frees the result. */
size_t *topological_ranks_create(const struct graph *graph);

#endif
