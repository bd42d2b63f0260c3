/* Turns that the program's own ranges mark. */
#ifndef GRAPHEXPORT_MODEL_STEP_RANGES_H
#define GRAPHEXPORT_MODEL_STEP_RANGES_H

#include "model/step/symbols.h"

/* By scope run: the events from the first in or under it to the last, or none if it holds no work.
 * The caller frees it. */
struct turn *run_extents_create(const struct events *events);

/* The turns of the range that marks the loop, each up to the next; empty if none does. Such a range
 * repeats, leaves little work between its runs, and is neither a part of the turns that were
 * `inferred` nor a long series of them. */
struct turns ranges_find(struct symbols *symbols, const struct turn *extents,
                         const struct turns *inferred);

#endif
