/* Maps each node of a graph exec to the program's node that it was cloned from, during one
 * instantiation or update on the calling thread.
 *
 * The driver clones every node, and silently renumbers those of children and conditional bodies
 * when it flattens them. Their handles survive that, so ids are queried once the graph exec exists.
 * It also replaces small copies with kernels of its own, whose records keep the destroyed node's
 * id. */
#ifndef AGENT_SOURCE_CUPTI_GRAPHS_NODE_CLONE_MAP_H
#define AGENT_SOURCE_CUPTI_GRAPHS_NODE_CLONE_MAP_H

#include "source/cupti/library.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct node_clone {
    CUgraphNode node, original;
    uint64_t id; /* CUPTI's node id; 0 if it is not a node of the graph exec */
    bool is_destroyed;
    UT_hash_handle hh;
};

void node_clone_map_begin(void);
void node_clone_map_end(void);

/* False outside node_clone_map_begin() and node_clone_map_end(); else the callback has been dealt
 * with. */
bool node_clone_map_take_resource(CUpti_CallbackId id, const CUpti_GraphData *data);

/* Gives the first clone; the rest follow through hh.next. False if memory ran out for some. */
bool node_clone_map_list(const struct node_clone **first);

#endif
