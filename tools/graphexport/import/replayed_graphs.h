/* Infers graphs from the work of their replays, as the files do not describe them. A graph is the
 * sequence of work on each of its streams, whatever ids those have and however they interleave. */
#ifndef GRAPHEXPORT_IMPORT_REPLAYED_GRAPHS_H
#define GRAPHEXPORT_IMPORT_REPLAYED_GRAPHS_H

#include "base/key_table.h"
#include "import/sink.h"

enum {
    REPLAYED_NODE_HANDLE = 1 /* of every node; a handle serves only to find a node's scope */
};

/* Gives each record of one replay a graph_node, and returns a handle for its graph. Here and below,
 * the records are in order of start. */
uint64_t replayed_graph_identify(struct record *records, size_t count);

/* Notes the nodes that start before their predecessor ends. It identifies the records. */
void replayed_graph_note_overlaps(struct key_table *overlaps, struct record *records, size_t count);

/* Appends the graph_desc of identified records. Each node depends on the one before it in its
 * stream. That edge is programmatic if the two overlap in any replay. */
void replayed_graph_describe(struct sink *sink, struct key_table *overlaps,
                             const struct record *records, size_t count);

#endif
