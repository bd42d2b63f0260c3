/* The occurrences of one symbol, which cut the events into words, and what kind of words those are.
 */
#ifndef GRAPHEXPORT_MODEL_STEP_ANCHOR_H
#define GRAPHEXPORT_MODEL_STEP_ANCHOR_H

#include "model/step/symbols.h"

struct anchor {
    const uint32_t *at; /* event indexes, rising */
    size_t count;
};

/* The events from occurrence `index` up to the next. */
static inline struct turn anchor_word(struct anchor anchor, size_t index)
{
    return (struct turn){anchor.at[index], anchor.at[index + 1]};
}

/* Its occurrences among those events. */
struct anchor anchor_within(struct anchor anchor, size_t first, size_t end);

/* It has at least two occurrences. */
size_t anchor_median_length(struct anchor anchor);

/* Whether the words of `inner` are the loop's turns, rather than the longer ones of `outer`, in
 * which they lie: tokens rather than requests, but not layers rather than tokens. */
bool anchor_refines(struct symbols *symbols, struct anchor inner, struct anchor outer);

#endif
