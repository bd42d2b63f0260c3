/* The stages by which outline_create() makes an outline, in order. */
#ifndef GRAPHEXPORT_MODEL_OUTLINE_STAGES_H
#define GRAPHEXPORT_MODEL_OUTLINE_STAGES_H

#include "model/outline/item.h"

/* Builds the tree of all selected nodes, with its figures, whatever the depth. */
void outline_nest(struct outline *outline, const struct selection *selection, bool hide_callers);

void outline_fold(struct outline *outline);

#endif
