#include "model/layers/pieces.h"

#include "base/hash.h"

#include <stdlib.h>

enum {
    MAX_STREAM_LOOK_BACK = 64, /* launches */
};

extern const char model_layers_waits_sql[];

static uint32_t piece_add(struct pieces *pieces, const struct placed_node *item)
{
    const struct node *node = item->node;
    int64_t key[] = {node->id, item->root ? item->root->id : UNKNOWN, item->place.layer,
                     item->place.part};
    size_t index = key_table_index(
        &pieces->piece_map, hash_bytes(0, key, node->graph->id == 0 ? sizeof key : sizeof *key));
    if (index == pieces->count)
        APPEND(pieces->items, pieces->count, pieces->capacity) =
            (struct piece){node, item->root, item->place.layer, item->place.part, unknown_stats};
    return (uint32_t)index;
}

static uint32_t neighbours_index(struct pieces *pieces, struct neighbours pair)
{
    int64_t key[] = {pair.kind, pair.nodes[0]->id, pair.nodes[1]->id, pair.pieces[0],
                     pair.pieces[1]};
    size_t index = key_table_index(&pieces->neighbour_map, hash_bytes(0, key, sizeof key));
    if (index == pieces->neighbour_count)
        APPEND(pieces->neighbours, pieces->neighbour_count, pieces->neighbour_capacity) = pair;
    return (uint32_t)index;
}

/* A replay's stream is not recorded, so it may be the neighbour of any work. */
static uint32_t neighbours_add(struct pieces *pieces, const struct step_launches *launches,
                               const uint32_t *launch_pieces, size_t later)
{
    const struct launched *items = launches->items;
    for (size_t earlier = later; earlier-- > 0 && later - earlier <= MAX_STREAM_LOOK_BACK;) {
        if (items[earlier].table == items[later].table &&
            items[earlier].stream != items[later].stream)
            continue;
        struct neighbours pair = {EDGE_SEQUENCE,
                                  {items[earlier].node, items[later].node},
                                  {launch_pieces[earlier], launch_pieces[later]}};
        if (pair.pieces[0] == NO_PIECE && pair.pieces[1] == NO_PIECE)
            break;
        return neighbours_index(pieces, pair);
    }
    return NO_PIECE;
}

static void moves_list(struct layout *layout, struct trace *trace,
                       const struct step_launches *launches)
{
    size_t counts[RUN_TABLE_COUNT] = {0};
    for (size_t i = 0; i < launches->count; i++)
        counts[launches->items[i].table] += layout->pieces[i] != NO_PIECE;
    for (enum run_table table = 0; table < RUN_TABLE_COUNT; table++)
        layout->moves[table] = arena_array(&trace->arena, counts[table], sizeof(struct run_move));
    for (size_t i = 0; i < launches->count; i++) {
        const struct launched *item = &launches->items[i];
        if (layout->pieces[i] != NO_PIECE)
            layout->moves[item->table][layout->move_counts[item->table]++] =
                (struct run_move){item->offset, layout->pieces[i]};
    }
}

struct layout layout_make(struct pieces *pieces, const struct step_launches *launches,
                          const struct step_layers *layers)
{
    size_t count = launches->count;
    struct layout layout = {
        .pieces = arena_array(&pieces->arena, count, sizeof *layout.pieces),
        .count = count,
        .layer_count = layers->layer_count,
        .neighbours = arena_array(&pieces->arena, count, sizeof *layout.neighbours),
        .opens_layer = arena_array(&pieces->arena, count, sizeof *layout.opens_layer),
    };
    for (size_t i = 0; i < count; i++)
        layout.pieces[i] = NO_PIECE;
    struct layer_place last = {0};
    for (size_t i = 0; i < layers->count; i++) {
        const struct placed_node *item = &layers->items[i];
        uint32_t piece = piece_add(pieces, item);
        if (item->node->graph->id != 0)
            continue;
        layout.pieces[item->launch] = piece;
        layout.opens_layer[item->launch] =
            item->place.stack != last.stack || item->place.layer != last.layer;
        last = item->place;
    }
    for (size_t i = 0; i < count; i++)
        layout.neighbours[i] = neighbours_add(pieces, launches, layout.pieces, i);
    moves_list(&layout, pieces->trace, launches);
    return layout;
}

static void run_count(struct node_stats *stats, const struct launched *run)
{
    stats->count = known_add(stats->count, 1);
    stats->timed_count = known_add(stats->timed_count, is_known(run->duration_ns));
    stats->self_ns = stats->total_ns = known_add(stats->total_ns, run->duration_ns);
    stats->bytes = known_add(stats->bytes, run->bytes);
    if (!is_known(stats->min_ns) ||
        (is_known(run->duration_ns) && run->duration_ns < stats->min_ns))
        stats->min_ns = run->duration_ns;
    if (run->duration_ns > stats->max_ns)
        stats->max_ns = run->duration_ns;
}

void pieces_count(struct pieces *pieces, const struct layout *layout,
                  const struct step_launches *launches)
{
    for (size_t i = 0; i < layout->count && i < launches->count; i++) {
        if (layout->neighbours[i] != NO_PIECE)
            pieces->neighbours[layout->neighbours[i]].count++;
        if (layout->pieces[i] == NO_PIECE)
            continue;
        struct piece *piece = &pieces->items[layout->pieces[i]];
        run_count(&piece->stats, &launches->items[i]);
        piece->layer_runs += layout->opens_layer[i];
    }
}

/* One end of a wait: the ids of its execution and of its replay, if it is one, and its node. */
static void wait_end_read(struct neighbours *pair, int end, const struct query *query,
                          const struct moved_runs *moved)
{
    int first = 3 * end;
    int64_t launch_id = query_integer(query, first + 1);
    const struct run_move *move =
        is_known(launch_id) ? run_move_find(&moved[RUNS_REPLAYS], launch_id)
                            : run_move_find(&moved[RUNS_EAGER], query_integer(query, first));
    pair->pieces[end] = move ? (uint32_t)move->node_id : NO_PIECE;
    pair->nodes[end] = trace_node(query->trace, query_integer(query, first + 2));
}

bool pieces_count_waits(struct pieces *pieces, const struct moved_runs *moved, struct error *err)
{
    if (moved[RUNS_EAGER].count + moved[RUNS_REPLAYS].count == 0)
        return true;
    struct query query = query_begin(pieces->trace, model_layers_waits_sql);
    while (query_next(&query)) {
        struct neighbours pair = {EDGE_DEPENDS};
        wait_end_read(&pair, 0, &query, moved);
        wait_end_read(&pair, 1, &query, moved);
        if (!pair.nodes[0] || !pair.nodes[1] ||
            (pair.pieces[0] == NO_PIECE && pair.pieces[1] == NO_PIECE))
            continue;
        uint32_t index = neighbours_index(pieces, pair);
        pieces->neighbours[index].count++;
    }
    return query_end(&query, err);
}

void pieces_free(struct pieces *pieces)
{
    free(pieces->items);
    free(pieces->neighbours);
    key_table_free(&pieces->piece_map);
    key_table_free(&pieces->neighbour_map);
    arena_free(&pieces->arena);
}
