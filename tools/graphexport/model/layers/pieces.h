/* The runs that each node has in each layer, over all steps. A node of a CUDA graph has one such
 * piece. An eager node may stand for the same work in all layers, and then has many. */
#ifndef GRAPHEXPORT_MODEL_LAYERS_PIECES_H
#define GRAPHEXPORT_MODEL_LAYERS_PIECES_H

#include "base/key_table.h"
#include "model/layers/step_layers.h"

#define NO_PIECE UINT32_MAX

struct piece {
    const struct node *node, *root;
    uint32_t layer;
    enum layer_part part;
    struct node_stats stats;   /* of its runs, in graph 0 */
    int64_t layer_runs;        /* the runs of its layer that it opened, in graph 0 */
    const struct node *result; /* the node that has its runs, once scopes.h has made it */
};

/* Neighbours on a stream, or the ends of a wait, of which at least one is in a layer. */
struct neighbours {
    enum edge_kind kind;
    const struct node *nodes[2];
    uint32_t pieces[2];
    int64_t count;
};

/* What the steps with the same launches share. */
struct layout {
    size_t layer_count; /* if 0, all else is zeroed too */
    uint32_t *pieces;   /* by launch */
    size_t count;
    struct run_move *moves[RUN_TABLE_COUNT]; /* with a piece's index as `node_id`, until moved */
    size_t move_counts[RUN_TABLE_COUNT];
    uint32_t *neighbours; /* by launch: those that it makes with the one before, or NO_PIECE */
    bool *opens_layer;    /* by launch */
};

/* Starts zeroed but for `trace`. */
struct pieces {
    struct trace *trace;
    struct piece *items;
    size_t count, capacity;
    struct neighbours *neighbours;
    size_t neighbour_count, neighbour_capacity;
    struct key_table piece_map, neighbour_map;
    struct arena arena;
};

/* Adds the pieces of a step, but for the nodes of a CUDA graph that have one. */
struct layout layout_make(struct pieces *pieces, const struct step_launches *launches,
                          const struct step_layers *layers);

/* Counts the runs of a step that has this layout. */
void pieces_count(struct pieces *pieces, const struct layout *layout,
                  const struct step_launches *launches);

/* Counts the waits among streams. `moved` has each table's blocks, with the indices of pieces. */
bool pieces_count_waits(struct pieces *pieces, const struct moved_runs *moved, struct error *err);

void pieces_free(struct pieces *pieces);

#endif
