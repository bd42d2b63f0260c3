#include "model/layers/scopes.h"

#include "base/hash.h"
#include "model/layers/split.h"

#include <stdlib.h>

/* Of a recorded node. */
struct node_state {
    const struct piece *piece; /* one of those in it */
    enum layer_part part;      /* that all of them share */
    bool is_spread;            /* it lies in several layers, or partly outside them */
    bool keeps_content;
    double work_runs, moved_runs; /* of all work in it, and of that which left for its copies */
};

struct added_scope {
    struct node *scope;
    const struct node *original; /* of a copy */
    double work_runs;
};

struct builder {
    struct trace_edit *edit;
    struct node_state *states; /* by node index */
    struct added_scope *added;
    size_t added_count, added_capacity;
    struct key_table map;
};

/* Sets `*is_new` if the scope is still to be made. Valid until the next call. */
static struct added_scope *added_find(struct builder *builder, const struct graph *graph,
                                      const struct node *parent, int64_t key, bool *is_new)
{
    int64_t keys[] = {graph->id, parent ? parent->id : UNKNOWN, key};
    size_t index = key_table_index(&builder->map, hash_bytes(0, keys, sizeof keys));
    *is_new = index == builder->added_count;
    return *is_new ? &APPEND(builder->added, builder->added_count, builder->added_capacity)
                   : &builder->added[index];
}

static struct node *layer_scope(struct builder *builder, const struct piece *piece)
{
    bool is_new;
    const struct graph *graph = piece->node->graph;
    struct added_scope *added =
        added_find(builder, graph, piece->root, -1 - (int64_t)piece->layer, &is_new);
    if (is_new) {
        char name[32];
        snprintf(name, sizeof name, "layer %u", (unsigned)piece->layer);
        added->scope = edit_add_scope(builder->edit, graph, piece->root, name);
        added->scope->kind = NODE_LAYER;
        added->scope->own_layer = piece->layer;
        added->scope->inferred = true;
    }
    return added->scope;
}

static struct node *part_scope(struct builder *builder, const struct piece *piece,
                               enum layer_part part)
{
    struct node *layer = layer_scope(builder, piece);
    if (part == PART_NONE)
        return layer;
    bool is_new;
    struct added_scope *added = added_find(builder, layer->graph, layer, -(int64_t)part, &is_new);
    if (is_new) {
        added->scope = edit_add_scope(builder->edit, layer->graph, layer,
                                      part == PART_FFN ? "ffn" : "attention");
        added->scope->kind = NODE_BRICK;
        added->scope->own_category = part == PART_FFN ? "FFN" : "Attention";
    }
    return added->scope;
}

/* What stands for the recorded `scope` in the piece's layer, to which `runs` of work move. */
static const struct node *scope_in_layer(struct builder *builder, const struct piece *piece,
                                         enum layer_part part, const struct node *scope,
                                         double runs)
{
    if (!scope || scope == piece->root)
        return part_scope(builder, piece, part);
    const struct node *parent = scope_in_layer(builder, piece, part, scope->parent, runs);
    bool is_new;
    struct added_scope *added = added_find(builder, scope->graph, parent, scope->id, &is_new);
    if (is_new) {
        added->scope = edit_add_scope(builder->edit, scope->graph, parent, scope->name);
        added->scope->kind = scope->kind == NODE_LAYER ? NODE_SCOPE : scope->kind;
        added->scope->own_category = scope->own_category;
        added->original = scope;
    }
    added->work_runs += runs;
    builder->states[scope->index].moved_runs += runs;
    return added->scope;
}

static void state_join(struct node_state *state, const struct piece *piece, enum layer_part part)
{
    if (!state->piece) {
        state->piece = piece;
        state->part = part;
    }
    state->is_spread |= state->piece->root != piece->root || state->piece->layer != piece->layer;
    if (state->part != part)
        state->part = PART_NONE;
}

static void states_fill(struct node_state *states, const struct pieces *pieces)
{
    for (const struct piece *piece = pieces->items; piece < pieces->items + pieces->count;
         piece++) {
        const struct node *node = piece->node;
        state_join(&states[node->index], piece, piece->part);
        states[node->index].is_spread |=
            node->graph->id == 0 && piece->stats.count != node->stats.count;
        if (piece->root)
            states[piece->root->index].is_spread = true;
    }
    const struct trace *trace = pieces->trace;
    for (size_t i = trace->node_count; i-- > 0;) {
        const struct node *node = &trace->nodes[i];
        struct node_state *state = &states[i];
        if (node_is_gpu_work(node) || node->kind == NODE_GRAPH_LAUNCH) {
            state->work_runs = (double)known_or(node->stats.count, 0);
            state->is_spread |= !state->piece;
        }
        if (!node->parent)
            continue;
        struct node_state *outer = &states[node->parent->index];
        outer->work_runs += state->work_runs;
        outer->is_spread |= state->is_spread;
        if (state->piece)
            state_join(outer, state->piece, state->part);
    }
}

static bool state_is_whole(const struct node_state *state)
{
    return state->piece && !state->is_spread;
}

static void nodes_move(struct builder *builder)
{
    const struct trace *trace = builder->edit->trace;
    for (const struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++) {
        const struct node_state *state = &builder->states[node->index];
        if (state_is_whole(state) &&
            !(node->parent && state_is_whole(&builder->states[node->parent->index])))
            edit_move(
                builder->edit, node,
                scope_in_layer(builder, state->piece, state->part, node->parent, state->work_runs));
    }
}

/* In order, so that the new ids of a step's work rise as its launches do. */
static void pieces_place(struct builder *builder, struct pieces *pieces)
{
    for (struct piece *piece = pieces->items; piece < pieces->items + pieces->count; piece++) {
        const struct node *node = piece->result = piece->node;
        if (node->graph->id != 0)
            continue;
        if (builder->states[node->index].is_spread)
            piece->result = piece_split(builder->edit, piece,
                                        scope_in_layer(builder, piece, piece->part, node->parent,
                                                       (double)piece->stats.count));
        struct node *layer = layer_scope(builder, piece);
        layer->stats.count = known_add(layer->stats.count, piece->layer_runs);
    }
}

/* A part runs as often as its layer. */
static void part_runs_count(struct builder *builder)
{
    for (size_t i = 0; i < builder->added_count; i++) {
        struct node *scope = builder->added[i].scope;
        if (scope->kind == NODE_BRICK && !builder->added[i].original)
            scope->stats.count = scope->parent->stats.count;
    }
}

static int64_t runs_share(const struct node *scope, double runs, double all_runs)
{
    return all_runs > 0 ? known_round(known_real(scope->stats.count) * runs / all_runs) : UNKNOWN;
}

/* A scope's runs go to its copies as its work does. In graph 0 the recorded scope keeps its own,
 * which are rows of the trace; in a CUDA graph it goes if nothing is left in it. */
static void copied_scopes_settle(struct builder *builder)
{
    struct trace *trace = builder->edit->trace;
    for (size_t i = 0; i < builder->added_count; i++) {
        const struct added_scope *added = &builder->added[i];
        if (added->original)
            added->scope->stats.count =
                runs_share(added->original, added->work_runs,
                           builder->states[added->original->index].work_runs);
    }
    for (size_t i = trace->node_count; i-- > 0;) {
        struct node *node = &trace->nodes[i];
        const struct node_state *state = &builder->states[i];
        bool was_copied = node->graph->id != 0 && state->moved_runs > 0;
        if (was_copied && !state->keeps_content) {
            edit_remove(builder->edit, node, NULL);
            continue;
        }
        if (was_copied)
            node->stats.count =
                runs_share(node, state->work_runs - state->moved_runs, state->work_runs);
        if (node->parent && node->parent->index < trace->node_count)
            builder->states[node->parent->index].keeps_content = true;
    }
}

void layer_scopes_add(struct trace_edit *edit, struct pieces *pieces)
{
    struct builder builder = {edit, memory_array(edit->trace->node_count, sizeof *builder.states)};
    states_fill(builder.states, pieces);
    for (size_t i = 0; i < pieces->count; i++)
        if (pieces->items[i].root)
            builder.states[pieces->items[i].root->index].keeps_content = true;
    pieces_place(&builder, pieces);
    nodes_move(&builder);
    part_runs_count(&builder);
    copied_scopes_settle(&builder);
    split_nodes_settle(edit, pieces);
    free(builder.states);
    free(builder.added);
    key_table_free(&builder.map);
}
