#include "trace/edit.h"

#include "trace/link.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_PATH_BYTES = 4096 /* of a parent's path, which each of its scopes repeats */
};

struct removal {
    const struct node *node, *heir;
};

static struct node *writable(const struct node *node)
{
    return (struct node *)node;
}

/* One above all ids so far, those of removed nodes included. */
static int64_t next_id(const struct trace_edit *edit)
{
    const struct trace *trace = edit->trace;
    if (edit->added_count)
        return edit->added[edit->added_count - 1]->id + 1;
    if (trace->node_id_count)
        return trace->node_ids[trace->node_id_count - 1].id + 1;
    return trace->node_count ? trace->nodes[trace->node_count - 1].id + 1 : 1;
}

struct node *edit_add_scope(struct trace_edit *edit, const struct graph *graph,
                            const struct node *parent, const char *name)
{
    struct arena *arena = &edit->trace->arena;
    struct node *scope = arena_array(arena, 1, sizeof *scope);
    name = arena_text(arena, name);
    *scope = (struct node){
        .id = next_id(edit),
        .index = edit->trace->node_count + edit->added_count,
        .kind = NODE_SCOPE,
        .graph = graph,
        .name = name,
        .short_name = name,
        .own_layer = UNKNOWN,
        .body = UNKNOWN,
        .device = UNKNOWN,
        .depth = parent ? parent->depth + 1 : 0,
        .parent = parent,
        .stats = unknown_stats,
    };
    APPEND(edit->added, edit->added_count, edit->added_capacity) = scope;
    edit->has_moves = true;
    return scope;
}

struct node *edit_add_copy(struct trace_edit *edit, const struct node *node,
                           const struct node *parent)
{
    struct node *copy = arena_array(&edit->trace->arena, 1, sizeof *copy);
    *copy = *node;
    copy->id = next_id(edit);
    copy->index = edit->trace->node_count + edit->added_count;
    copy->parent = parent;
    APPEND(edit->added, edit->added_count, edit->added_capacity) = copy;
    edit->has_moves = true;
    return copy;
}

void edit_add_edge(struct trace_edit *edit, struct edge edge)
{
    APPEND(edit->edges, edit->edge_count, edit->edge_capacity) = edge;
}

void edit_remove_edge(struct trace_edit *edit, const struct edge *edge)
{
    edit->trace->edges[edge - edit->trace->edges].dst = NULL;
}

void edit_move(struct trace_edit *edit, const struct node *node, const struct node *parent)
{
    if (node->parent == parent)
        return;
    writable(node)->parent = parent;
    writable(node)->inner_path = NULL;
    edit->has_moves = true;
}

static void stats_add(struct node_stats *sum, const struct node_stats *part)
{
    sum->count = known_add(sum->count, part->count);
    sum->timed_count = known_add(sum->timed_count, part->timed_count);
    sum->total_ns = known_add(sum->total_ns, part->total_ns);
    sum->self_ns = known_add(sum->self_ns, part->self_ns);
    sum->min_ns = earlier_ns(sum->min_ns, part->min_ns);
    sum->max_ns = later_ns(sum->max_ns, part->max_ns);
    sum->host_ns = known_add(sum->host_ns, part->host_ns);
    sum->elements = known_add(sum->elements, part->elements);
    sum->bytes = known_add(sum->bytes, part->bytes);
    sum->flops = known_add(sum->flops, part->flops);
}

void edit_remove(struct trace_edit *edit, const struct node *node, const struct node *heir)
{
    if (heir)
        stats_add(&writable(heir)->stats, &node->stats);
    if (heir && !heir->counters)
        writable(heir)->counters = node->counters;
    APPEND(edit->removals, edit->removal_count, edit->removal_capacity) =
        (struct removal){node, heir};
    edit->has_moves = true;
}

/* The new array of nodes while it is filled. */
struct ordering {
    struct node *nodes;
    size_t count;
    struct place {
        struct node *node; /* the new one, or its heir */
        bool is_removed;
    } * places; /* by old index */
};

/* Recurses no deeper than scopes and owners nest. */
static struct node *node_place(struct ordering *order, const struct node *old)
{
    if (!old)
        return NULL;
    struct place *place = &order->places[old->index];
    if (place->node || place->is_removed)
        return place->node;
    const struct node *parent = node_place(order, old->parent);
    const struct node *owner = node_place(order, old->owner);
    struct node *node = place->node = &order->nodes[order->count];
    *node = *old;
    node->index = order->count++;
    node->parent = parent;
    node->owner = owner;
    return node;
}

static struct ordering nodes_order(const struct trace_edit *edit)
{
    const struct trace *trace = edit->trace;
    size_t count = trace->node_count + edit->added_count;
    struct ordering order = {
        .nodes = memory_array(count, sizeof *order.nodes),
        .places = memory_array(count, sizeof *order.places),
    };
    for (size_t i = 0; i < edit->removal_count; i++)
        order.places[edit->removals[i].node->index].is_removed = true;

    /* An added scope comes just before its first node. */
    for (size_t i = 0; i < trace->node_count; i++)
        node_place(&order, &trace->nodes[i]);
    for (size_t i = 0; i < edit->added_count; i++)
        node_place(&order, edit->added[i]);
    for (size_t i = 0; i < edit->removal_count; i++)
        order.places[edit->removals[i].node->index].node =
            node_place(&order, edit->removals[i].heir);
    return order;
}

static void ids_map(const struct trace_edit *edit, const struct place *places)
{
    struct trace *trace = edit->trace;
    size_t old_count = trace->node_ids ? trace->node_id_count : trace->node_count;
    struct node_id *ids = memory_array(old_count + edit->added_count, sizeof *ids);
    for (size_t i = 0; i < old_count; i++) {
        const struct node *old = trace->node_ids ? trace->node_ids[i].node : &trace->nodes[i];
        ids[i].id = trace->node_ids ? trace->node_ids[i].id : old->id;
        ids[i].node = old ? places[old->index].node : NULL;
    }
    for (size_t i = 0; i < edit->added_count; i++)
        ids[old_count + i] =
            (struct node_id){edit->added[i]->id, places[edit->added[i]->index].node};
    free(trace->node_ids);
    trace->node_ids = ids;
    trace->node_id_count = old_count + edit->added_count;
}

static void edges_map(const struct trace_edit *edit, const struct place *places)
{
    struct trace *trace = edit->trace;
    size_t capacity = trace->edge_count;
    for (size_t i = 0; i < edit->edge_count; i++)
        APPEND(trace->edges, trace->edge_count, capacity) = edit->edges[i];
    size_t count = 0;
    for (size_t i = 0; i < trace->edge_count; i++) {
        struct edge edge = trace->edges[i];
        edge.src = places[edge.src->index].node;
        edge.dst = edge.dst ? places[edge.dst->index].node : NULL;
        if (edge.src && edge.dst)
            trace->edges[count++] = edge;
    }
    trace->edge_count = count;
}

static void inheritance_derive(struct trace *trace)
{
    bool *has_new_path = memory_array(trace->node_count, sizeof *has_new_path);
    for (struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++) {
        const struct node *parent = node->parent;
        node->depth = parent ? parent->depth + 1 : 0;
        node->path = parent ? parent->inner_path : "";
        node->layer = known_or(node->own_layer, parent ? parent->layer : UNKNOWN);
        node->inferred |= parent && parent->inferred;
        node->category = node->own_category || !parent ? node->own_category : parent->category;
        if (!node_is_scope(node) || (node->inner_path && !(parent && has_new_path[parent->index])))
            continue;
        has_new_path[node->index] = true;
        node->inner_path =
            parent ? arena_format(&trace->arena, "%.*s/%s", MAX_PATH_BYTES, node->path, node->name)
                   : node->name;
    }
    free(has_new_path);
}

/* An added scope ran once in each replay, or as often as its most frequent child. */
static void totals_derive(struct trace *trace)
{
    int64_t *most_runs = memory_array(trace->node_count, sizeof *most_runs);
    for (size_t i = 0; i < trace->node_count; i++)
        if (node_is_scope(&trace->nodes[i]))
            trace->nodes[i].stats.total_ns = UNKNOWN;
    for (size_t i = trace->node_count; i-- > 0;) {
        struct node *node = &trace->nodes[i];
        struct node_stats *stats = &node->stats;
        if (node_is_scope(node)) {
            stats->self_ns = is_known(stats->total_ns) ? 0 : UNKNOWN;
            stats->count =
                known_or(stats->count, node->graph->id ? node->graph->launch_count : most_runs[i]);
        }
        if (!node->parent)
            continue;
        struct node *parent = writable(node->parent);
        if (!node_is_owner(node))
            parent->stats.total_ns = known_add(parent->stats.total_ns, stats->total_ns);
        if (stats->count > most_runs[parent->index])
            most_runs[parent->index] = stats->count;
    }
    free(most_runs);
}

void edit_commit(struct trace_edit *edit)
{
    struct trace *trace = edit->trace;
    struct ordering order = nodes_order(edit);
    ids_map(edit, order.places);
    edges_map(edit, order.places);
    free(order.places);
    free(trace->nodes);
    trace->nodes = order.nodes;
    trace->node_count = order.count;

    inheritance_derive(trace);
    if (edit->has_moves)
        totals_derive(trace);
    trace_link(trace);
    free(edit->added);
    free(edit->removals);
    free(edit->edges);
    *edit = (struct trace_edit){trace};
}
