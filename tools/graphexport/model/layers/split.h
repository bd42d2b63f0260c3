/* Splits an eager node that stands for the same work in several layers. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_SPLIT_H
#define GRAPHEXPORT_MODEL_LAYERS_SPLIT_H

#include "model/layers/pieces.h"
#include "trace/edit.h"

/* A copy of the piece's node under `parent`, with the piece's runs and the node's callers. */
const struct node *piece_split(struct trace_edit *edit, const struct piece *piece,
                               const struct node *parent);

/* Takes from each split node the runs and edges of its copies, and removes it if that is all. */
void split_nodes_settle(struct trace_edit *edit, const struct pieces *pieces);

#endif
