/* Tells a graph that was rebuilt or updated from a different graph. A new version takes over from
 * the old one for good, and has much the same work; graphs for several batch sizes live side by
 * side, or differ in most of their sizes. */
#ifndef GRAPHEXPORT_MODEL_STEP_GRAPH_VERSIONS_H
#define GRAPHEXPORT_MODEL_STEP_GRAPH_VERSIONS_H

#include "model/step/events.h"

/* By graph index, its first version. The caller frees the array. */
const struct graph **graph_originals_create(const struct events *events);

/* Chains the hash of a kernel's grid and block, or of a transfer's size. */
uint64_t hash_size(uint64_t hash, const struct node *node);

#endif
