/* Which events count as the same. Each alphabet numbers the nodes of graph 0 from 0, and gives
 * nodes that it does not tell apart one number. In all of them, the versions of a graph that is
 * rebuilt or updated are one graph, and a size or a scope's number that hardly recurs is ignored.
 */
#ifndef GRAPHEXPORT_MODEL_STEP_SYMBOLS_H
#define GRAPHEXPORT_MODEL_STEP_SYMBOLS_H

#include "model/step/events.h"

enum alphabet {
    BY_PLACE,    /* the same work, of the same size, in the same scopes */
    BY_SIZE,     /* in any scope */
    BY_FUNCTION, /* and of any size */
    BY_ROLE,     /* and any replay is like any other */
    ALPHABET_COUNT,
};

struct symbols {
    const struct events *events;
    uint32_t *of_node[ALPHABET_COUNT]; /* by node index */
    size_t count[ALPHABET_COUNT];
    uint32_t *marks, last_mark; /* scratch, by symbol */
};

void symbols_create(struct symbols *symbols, const struct events *events);
void symbols_free(struct symbols *symbols);

static inline uint32_t symbol_at(const struct symbols *symbols, enum alphabet alphabet,
                                 size_t event)
{
    return symbols->of_node[alphabet][symbols->events->items[event].node];
}

/* How much a node says about a step: 1 for eager work, its graph's size for a replay, else 0. */
double node_weight(const struct node *node);

/* The summed weight of a turn's different symbols. */
double turn_weight(struct symbols *symbols, enum alphabet alphabet, struct turn turn);

/* That of the symbols which both turns have. */
double turns_shared_weight(struct symbols *symbols, enum alphabet alphabet, struct turn left,
                           struct turn right);

/* Jaccard's index of those weights, from 0 to 1. */
double turns_likeness(struct symbols *symbols, enum alphabet alphabet, struct turn left,
                      struct turn right);

/* Equal for turns that have the same set of places. */
uint64_t turn_signature(struct symbols *symbols, struct turn turn);

/* Chains the hash of a scope's name, less its digits. */
uint64_t hash_unnumbered(uint64_t hash, const char *name);

#endif
