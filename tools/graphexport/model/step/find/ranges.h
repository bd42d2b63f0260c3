/* Turns that the program's own ranges mark. */
#ifndef GRAPHEXPORT_MODEL_STEP_FIND_RANGES_H
#define GRAPHEXPORT_MODEL_STEP_FIND_RANGES_H

#include "model/step/find/symbols.h"

/* The events from the first in or under a scope run to the last. */
struct run_extent {
    uint32_t first, end; /* both 0 if there is none */
    bool has_work;
};

/* By scope run. The caller frees them. */
struct run_extent *run_extents_create(const struct events *events);

/* The turns of the range that marks the loop, each up to the next; empty if none does. Such a range
 * repeats, leaves little work between its runs, and is neither a part of the turns that were
 * `inferred` nor a long series of them. Those of them that lie outside its turns are kept. */
struct turns ranges_find(struct symbols *symbols, const struct turns *inferred);

#endif
