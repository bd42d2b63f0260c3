/* One graph as trees and pictures show it: scopes and owners merged into a single tree, cut to the
 * selection, with repeats folded if that is asked for. */
#ifndef GRAPHEXPORT_MODEL_OUTLINE_OUTLINE_H
#define GRAPHEXPORT_MODEL_OUTLINE_OUTLINE_H

#include "model/outline/item.h"

struct outline_options {
    const struct node_times *times; /* NULL to take own durations, and means over all runs */
    bool fold;
    bool hide_callers; /* leave out the `function` nodes of --stacks, which only edges explain */
    bool close_idle_scopes; /* show a scope without work as one item, if the graph has any work */
    size_t max_boxes;       /* close the deepest levels until this many are left; 0 for no limit */
};

/* Borrows the graph. `selection` may be NULL for all of it. */
struct outline *outline_create(const struct graph *graph, const struct selection *selection,
                               const struct outline_options *options);

void outline_free(struct outline *outline);

#endif
