/* Tells a graph that was rebuilt or updated from a different graph. A new version takes over from
 * the old one for good, and has much the same work; graphs for several batch sizes live side by
 * side, or differ in most of their sizes. */
#ifndef GRAPHEXPORT_MODEL_STEP_FIND_GRAPH_VERSIONS_H
#define GRAPHEXPORT_MODEL_STEP_FIND_GRAPH_VERSIONS_H

#include "model/step/find/events.h"

/* Indexes into trace.graphs. */
struct graph_identity {
    size_t original;   /* its first version */
    size_t look_alike; /* the first graph with much the same work, which may live beside it */
};

/* By graph index, in `arena`. */
struct graph_identity *graph_identities_find(const struct events *events, struct arena *arena);

/* Chains the hash of a kernel's grid and block, or of a transfer's size. */
uint64_t hash_size(uint64_t hash, const struct node *node);

#endif
