/* Which events count as the same. Each alphabet numbers the nodes of graph 0, and gives nodes that
 * it does not tell apart one number. All of them tell marked layers and devices apart. None tells
 * the versions of a graph apart, nor sizes that hardly recur, nor the counters in scopes' names. */
#ifndef GRAPHEXPORT_MODEL_STEP_FIND_SYMBOLS_H
#define GRAPHEXPORT_MODEL_STEP_FIND_SYMBOLS_H

#include "model/step/find/events.h"

enum alphabet {
    BY_PLACE,    /* the same work, of the same size, in the same scopes */
    BY_SIZE,     /* in any scope, and a graph is like its look-alikes */
    BY_FUNCTION, /* and of any size */
    BY_ROLE,     /* and any replay is like any other */
    ALPHABET_COUNT,
};

/* Work that only loads or tunes has a small part of the variety of what it prepares. */
static inline bool variety_is_of_set_up(double variety, double later_variety)
{
    return (variety < 12 ? 4 : 8) * variety <= later_variety;
}

struct symbols {
    const struct events *events;
    uint32_t *of_node[ALPHABET_COUNT]; /* by node index */
    size_t count[ALPHABET_COUNT];
    double *weight_before;      /* by event index, up to their count */
    uint32_t *marks, last_mark; /* scratch, by symbol */
};

void symbols_create(struct symbols *symbols, const struct events *events);
void symbols_free(struct symbols *symbols);

static inline uint32_t symbol_at(const struct symbols *symbols, enum alphabet alphabet,
                                 size_t event)
{
    return symbols->of_node[alphabet][symbols->events->items[event].node];
}

/* Layers are inferred from the steps, so the steps must not depend on them. These two give a node's
 * layer and its parent as the program's own ranges have them. */
static inline int64_t node_marked_layer(const struct node *node)
{
    return node->inferred ? UNKNOWN : node->layer;
}

const struct node *node_marked_parent(const struct node *node);

/* How much a node says about a step: 1 for eager work, its graph's size for a replay, else 0. */
double node_weight(const struct node *node);

/* Whether it is work other than a copy or a memset. */
bool node_computes(const struct node *node);

/* The summed weight of its events. */
static inline double turn_weight(const struct symbols *symbols, struct turn turn)
{
    return symbols->weight_before[turn.end] - symbols->weight_before[turn.first];
}

/* That of the events which compute. */
double turn_compute_weight(const struct symbols *symbols, struct turn turn);

/* The summed weight of its different functions and graphs; 0 if it only copies. */
double turn_variety(struct symbols *symbols, struct turn turn);

/* The summed weights of the different symbols in each of two turns, and of those in both. */
struct overlap {
    double left, right, shared;
};

struct overlap turns_overlap(struct symbols *symbols, enum alphabet alphabet, struct turn left,
                             struct turn right);

/* Jaccard's index of that, from 0 to 1. */
double turns_likeness(struct symbols *symbols, enum alphabet alphabet, struct turn left,
                      struct turn right);

/* Equal for turns whose work has the same set of symbols. */
uint64_t turn_signature(struct symbols *symbols, enum alphabet alphabet, struct turn turn);

/* Chains the hash of a scope's name, less its digits. */
uint64_t hash_unnumbered(uint64_t hash, const char *name);

#endif
