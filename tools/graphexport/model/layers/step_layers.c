#include "model/layers/step_layers.h"

#include "base/hash.h"
#include "base/key_table.h"

#include <stdlib.h>

/* All nodes of the step, in a layer or not. A replay's own node comes before its graph's. */
struct spelling {
    struct placed_node *items;
    size_t count, capacity;
};

static void node_spell(struct spelling *spelling, const struct node *node, size_t launch)
{
    APPEND(spelling->items, spelling->count, spelling->capacity) =
        (struct placed_node){node, launch};
    for (const struct node *owned = node->first_owned; owned; owned = owned->next_owned)
        node_spell(spelling, owned, launch);
}

/* A graph's nodes are in the order in which the program made them. */
static struct spelling step_spell(const struct step_launches *launches)
{
    struct spelling spelling = {0};
    for (size_t i = 0; i < launches->count && spelling.count <= MAX_STEP_WORK; i++) {
        const struct graph *graph = launches->items[i].node->target;
        node_spell(&spelling, launches->items[i].node, i);
        for (size_t k = 0; graph && graph->id != 0 && k < graph->node_count; k++) {
            const struct node *node = graph->nodes[k];
            if (!node->owner && !node_is_scope(node) && node->kind != NODE_FUNCTION)
                node_spell(&spelling, node, i);
        }
    }
    if (spelling.count > MAX_STEP_WORK)
        spelling.count = 0;
    return spelling;
}

/* Other nodes of a graph go with the next work: an owner always, the rest within a stack. */
static void places_spread(struct spelling *spelling, const struct layer_place *places,
                          size_t work_count)
{
    for (size_t i = 0, next = 0; i < spelling->count && next < work_count; i++) {
        struct placed_node *item = &spelling->items[i];
        if (node_is_gpu_work(item->node))
            item->place = places[next++];
        else if (item->node->graph->id != 0 &&
                 (item->node->first_owned || (next > 0 && places[next - 1].stack)))
            item->place = places[next];
    }
}

static bool is_whole_network(const struct work_item *sequence, const struct layer_place *places,
                             size_t count)
{
    unsigned before = 0, after = 0;
    bool has_begun = false;
    for (size_t i = 0; i < count; i++) {
        has_begun |= places[i].stack != 0;
        if (!places[i].stack)
            *(has_begun ? &after : &before) |= sequence[i].traits;
    }
    return (before & (WORK_INDEX | WORK_CONV)) && (after & WORK_PRODUCT) &&
           !((before | after) & WORK_ATTENTION);
}

static void places_find(struct step_layers *layers, struct spelling *spelling,
                        struct work_item *works)
{
    struct work_item *sequence = memory_array(spelling->count, sizeof *sequence);
    size_t count = 0;
    bool has_named_layers = false, has_named_parts = false;
    for (size_t i = 0; i < spelling->count; i++) {
        const struct node *node = spelling->items[i].node;
        has_named_layers |= node->target && is_known(node->layer);
        if (!node_is_gpu_work(node))
            continue;
        if (works[node->index].keys[KEY_FUNCTION] == 0)
            works[node->index] = work_of(node);
        sequence[count++] = works[node->index];
        has_named_layers |= is_known(node->layer) && (works[node->index].traits & WORK_PRODUCT);
    }
    inputs_mark(sequence, count);
    struct layer_place *places = memory_array(count, sizeof *places);
    layers->layer_count = has_named_layers ? 0 : layer_places_find(sequence, count, places);
    layers->is_whole_network = is_whole_network(sequence, places, count);
    places_spread(spelling, places, count);
    for (size_t i = 0; i < spelling->count; i++) {
        const struct placed_node *item = &spelling->items[i];
        unsigned traits = item->place.stack ? works[item->node->index].traits : 0;
        layers->has_attention |= (traits & (WORK_ATTENTION | WORK_SOFTMAX)) != 0;
        has_named_parts |= (traits & WORK_PRODUCT) && item->node->category;
    }
    for (size_t i = 0; i < spelling->count && has_named_parts; i++)
        spelling->items[i].place.part = PART_NONE;
    free(places);
    free(sequence);
}

static bool layer_is_same(struct layer_place left, struct layer_place right)
{
    return left.stack == right.stack && left.layer == right.layer;
}

/* The end of the items from `first` on that lie in its layer and its launch. */
static size_t layer_end(const struct spelling *spelling, size_t first)
{
    size_t end = first + 1;
    while (end < spelling->count && spelling->items[end].launch == spelling->items[first].launch &&
           layer_is_same(spelling->items[end].place, spelling->items[first].place))
        end++;
    return end;
}

/* Whether an edge leads into the items from a node between `earliest` and `first`. */
static bool has_edge_from(const struct placed_node *items, size_t count,
                          const struct node *earliest, const struct node *first)
{
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < items[i].node->in_count; k++) {
            const struct edge *edge = items[i].node->in[k];
            if (edge->kind == EDGE_DEPENDS && edge->src >= earliest && edge->src < first)
                return true;
        }
    return false;
}

static const struct node *earliest_node(const struct placed_node *items, size_t count)
{
    const struct node *earliest = NULL;
    for (size_t i = 0; i < count; i++)
        if (!earliest || items[i].node < earliest)
            earliest = items[i].node;
    return earliest;
}

/* Like branches that run side by side in a graph are no layers: a layer waits for the one before.
 */
static bool layers_are_chained(const struct spelling *spelling)
{
    size_t boundary_count = 0, chained_count = 0;
    for (size_t previous = 0, first = 0, end; first < spelling->count;
         previous = first, first = end) {
        const struct placed_node *before = &spelling->items[previous],
                                 *item = &spelling->items[first];
        end = layer_end(spelling, first);
        if (first == 0 || !item->place.stack || before->place.stack != item->place.stack ||
            before->launch != item->launch)
            continue;
        boundary_count++;
        chained_count += has_edge_from(item, end - first, earliest_node(before, first - previous),
                                       earliest_node(item, end - first));
    }
    return 2 * chained_count >= boundary_count;
}

/* The replay at `first` goes whole into the layer that holds most of its nodes. */
static void replay_place(struct spelling *spelling, size_t first)
{
    struct placed_node *replay = &spelling->items[first];
    size_t most = 0, end = first + 1;
    while (end < spelling->count && spelling->items[end].launch == replay->launch) {
        size_t next = layer_end(spelling, end);
        if (next - end > most) {
            most = next - end;
            replay->place = spelling->items[end].place;
        }
        end = next;
    }
    replay->place.part = PART_NONE;
    for (size_t i = first + 1; i < end; i++)
        spelling->items[i].place = (struct layer_place){0};
}

/* Whether the replays at `left` and `right`, of one graph, put each node in the same layer. */
static bool replays_agree(const struct spelling *spelling, size_t left, size_t right)
{
    const struct placed_node *items = spelling->items;
    for (size_t i = 1;
         right + i < spelling->count && items[right + i].launch == items[right].launch; i++) {
        struct layer_place one = items[left + i].place, other = items[right + i].place;
        if (one.layer != other.layer || !one.stack != !other.stack)
            return false;
    }
    return true;
}

/* The nodes of a graph that the step replays in several layers cannot lie in any one of them. */
static void shared_graphs_place(struct spelling *spelling)
{
    struct key_table graphs = {0};
    struct graph_use {
        size_t first_replay;
        bool is_shared;
    } *uses = memory_array(spelling->count, sizeof *uses);
    for (size_t i = 0; i < spelling->count; i++) {
        const struct graph *graph = spelling->items[i].node->target;
        if (!graph)
            continue;
        size_t count = graphs.count, index = key_table_index(&graphs, hash_number(0, graph->index));
        if (index == count)
            uses[index].first_replay = i;
        uses[index].is_shared |= !replays_agree(spelling, uses[index].first_replay, i);
    }
    for (size_t i = 0; i < spelling->count; i++) {
        const struct graph *graph = spelling->items[i].node->target;
        if (graph && uses[key_table_index(&graphs, hash_number(0, graph->index))].is_shared)
            replay_place(spelling, i);
    }
    free(uses);
    key_table_free(&graphs);
}

static size_t root_index(struct key_table *map, const struct placed_node *item)
{
    return key_table_index(map, hash_number(item->place.stack, item->node->graph->index));
}

static void roots_find(struct step_layers *layers)
{
    struct key_table map = {0};
    const struct node **roots = memory_array(layers->count, sizeof *roots);
    for (size_t i = 0; i < layers->count; i++) {
        const struct node *parent = layers->items[i].node->parent;
        size_t count = map.count, index = root_index(&map, &layers->items[i]);
        roots[index] = index == count ? parent : node_common_scope(roots[index], parent);
    }
    for (size_t i = 0; i < layers->count; i++)
        layers->items[i].root = roots[root_index(&map, &layers->items[i])];
    free(roots);
    key_table_free(&map);
}

struct step_layers step_layers_find(const struct step_launches *launches, struct work_item *works)
{
    struct spelling spelling = step_spell(launches);
    struct step_layers layers = {spelling.items};
    places_find(&layers, &spelling, works);
    if (layers.layer_count == 0 || !layers_are_chained(&spelling))
        return (struct step_layers){spelling.items};
    shared_graphs_place(&spelling);
    for (size_t i = 0; i < spelling.count; i++)
        if (spelling.items[i].place.stack)
            layers.items[layers.count++] = spelling.items[i];
    roots_find(&layers);
    return layers;
}
