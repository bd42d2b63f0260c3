/* An anchor is the occurrences of one symbol. They cut the events into words, and if the symbol
 * occurs once in each turn of a loop, each word is as long as a turn. */
#ifndef GRAPHEXPORT_MODEL_STEP_FIND_ANCHOR_H
#define GRAPHEXPORT_MODEL_STEP_FIND_ANCHOR_H

#include "model/step/find/symbols.h"

enum {
    MIN_TURNS = 3,
    MAX_PROBES = 64, /* words that are looked into */
};

struct anchor {
    const uint32_t *at; /* event indexes, rising */
    size_t count;
    bool is_of_bursts; /* it has only the first occurrence of each burst */
};

/* Starts zeroed. */
struct anchors {
    struct anchor *items;
    size_t count, capacity;
};

/* Those of every alphabet's work and syncs that occur MIN_TURNS times among the events of `part`.
 * The caller frees `items`, which point into `arena`. */
struct anchors anchors_list(struct symbols *symbols, struct turn part, struct arena *arena);

/* The events from occurrence `index` up to the next. */
static inline struct turn anchor_word(struct anchor anchor, size_t index)
{
    return (struct turn){anchor.at[index], anchor.at[index + 1]};
}

/* Its occurrences among those events. */
struct anchor anchor_within(struct anchor anchor, struct turn part);

/* The rest take an anchor with at least two occurrences. */

/* The events from its first occurrence to its last. */
static inline struct turn anchor_extent(struct anchor anchor)
{
    return (struct turn){anchor.at[0], (size_t)anchor.at[anchor.count - 1] + 1};
}

/* At most `word_count` words, from its middle. */
struct anchor anchor_middle(struct anchor anchor, size_t word_count);

/* Of the words in its middle, by weight: 0.5 gives a typical word. */
struct turn anchor_quantile_word(const struct symbols *symbols, struct anchor anchor,
                                 double quantile);

/* How many of its words weigh from `least` to `most`. */
size_t anchor_count_words(const struct symbols *symbols, struct anchor anchor, double least,
                          double most);

/* The share of its words that weigh within that factor of a typical one. */
double anchor_evenness(const struct symbols *symbols, struct anchor anchor, double factor);

#endif
