/* The steps by which outline_create() makes an outline, in order. */
#ifndef GRAPHEXPORT_MODEL_OUTLINE_STAGES_H
#define GRAPHEXPORT_MODEL_OUTLINE_STAGES_H

#include "model/outline/outline.h"

/* Builds the tree of all selected nodes, with its figures, whatever the depth. */
void outline_nest(struct outline *outline, const struct selection *selection);

void outline_fold(struct outline *outline);

/* Gives a container the figures of its children, but for its runs. */
void item_sum_children(struct item *item);

/* The most runs of any child. */
int64_t item_children_runs(const struct item *item);

#endif
