/* Dependencies that differ between work which both runs have. */
#include "analysis/diff/stages.h"
#include "base/hash.h"
#include "base/sort.h"

#include <stdlib.h>

/* Rare work has none that count, nor has a node that other work stands for. */
static bool has_edges(const struct diff_side *side, const struct node *node)
{
    const struct work *work = side->by_node[node->index];
    return work && work->node == node && !work->is_rare;
}

bool edge_is_steady(const struct diff_side *side, const struct edge *edge)
{
    if (edge->kind == EDGE_CALLS || !has_edges(side, edge->src) || !has_edges(side, edge->dst))
        return false;
    if (edge->src->graph->id != 0)
        return true;
    /* An eager edge back to an earlier node leads into the next step. One that is seen in only some
     * steps may come of how threads interleaved. */
    return edge->src->id < edge->dst->id &&
           (double)edge->count >= 0.75 * (double)edge->dst->stats.count;
}

static const struct node *match_node(const struct diff_side *side, const struct node *node)
{
    const struct work *work = side->by_node[node->index];
    return work && work->match ? work->match->node : NULL;
}

const struct edge *edge_match(const struct diff_side *side, const struct edge *edge)
{
    const struct node *src = match_node(side, edge->src);
    const struct node *dst = match_node(side, edge->dst);
    if (!src || !dst)
        return NULL;
    size_t at;
    PARTITION_POINT(at, src->out_count, i, src->out[i].dst->id < dst->id);
    return at < src->out_count && src->out[at].dst == dst ? &src->out[at] : NULL;
}

/* Edges are compared only for work that has exactly one match, which was launched in the same way:
 * stream order and a graph's dependencies are different things. */
static bool is_comparable(const struct work *work)
{
    return work->match && work->match_count == 1 && work->match->match_count == 1 &&
           node_timing(work->node) == node_timing(work->match->node);
}

/* A framework that cuts a step into graphs by their size moves the cuts when work is added. */
bool edge_is_comparable(const struct diff_side *side, const struct edge *edge)
{
    const struct work *src = side->by_node[edge->src->index];
    const struct work *dst = side->by_node[edge->dst->index];
    return is_comparable(src) && is_comparable(dst) &&
           src->match->node->graph == dst->match->node->graph;
}

/* Which nodes have unpaired work just before and just after them, by node index. */
struct unmatched_neighbours {
    bool *before, *after;
};

static struct unmatched_neighbours unmatched_neighbours_find(const struct diff_side *side)
{
    const struct trace *trace = side->trace;
    struct unmatched_neighbours unmatched = {memory_array(trace->node_count, sizeof(bool)),
                                             memory_array(trace->node_count, sizeof(bool))};
    for (size_t i = 0; i < trace->edge_count; i++) {
        const struct edge *edge = &trace->edges[i];
        if (!edge_is_steady(side, edge))
            continue;
        unmatched.after[edge->src->index] |= !match_node(side, edge->dst);
        unmatched.before[edge->dst->index] |= !match_node(side, edge->src);
    }
    return unmatched;
}

static void edge_change_add(struct diff *diff, const struct comparison *comparison,
                            enum side_name name, const struct edge *edge)
{
    const struct work *src = comparison->sides[name]->by_node[edge->src->index];
    const struct work *dst = comparison->sides[name]->by_node[edge->dst->index];
    struct instance instance = {{dst->match, dst->match}, edge, true, dst->runs};
    instance.work[name] = dst;
    change_add(
        diff, comparison, name == SIDE_B ? CHANGE_EDGE_ADDED : CHANGE_EDGE_REMOVED, instance,
        arena_format(&diff->arena, "%s after %s", work_label(dst).text, work_label(src).text));
}

static bool has_switched(const struct diff_side *side, const struct edge *edge)
{
    const struct edge *match = edge_is_steady(side, edge) && edge_is_comparable(side, edge)
                                   ? edge_match(side, edge)
                                   : NULL;
    return match && match->programmatic != edge->programmatic;
}

bool work_has_switched_edge(const struct comparison *comparison, const struct work *work)
{
    for (size_t i = 0; i < work->node->in_count && !comparison->by_ops; i++)
        if (has_switched(comparison->sides[SIDE_B], work->node->in[i]))
            return true;
    return false;
}

/* A programmatic edge lets work start early, so the change in the work's charged time is the effect
 * of the first such edge to it. */
static void switches_compare(struct diff *diff, const struct comparison *comparison)
{
    const struct diff_side *side = comparison->sides[SIDE_B];
    for (const struct work *dst = side->work; dst < side->work + side->work_count; dst++)
        for (size_t i = 0, found = 0; i < dst->node->in_count; i++) {
            const struct edge *edge = dst->node->in[i];
            if (has_switched(side, edge))
                change_add(diff, comparison, CHANGE_EDGE_CHANGED,
                           (struct instance){{dst->match, dst}, edge, found++ > 0, dst->runs},
                           edge->programmatic ? "now programmatic" : "no longer programmatic");
        }
}

/* An edge that the other side lacks. */
struct lone_edge {
    uint64_t key; /* of what its ends run in B, and where */
    enum side_name side;
    const struct edge *edge;
};

struct lone_edges {
    struct lone_edge *items;
    size_t count, capacity;
};

static uint64_t end_hash(uint64_t hash, const struct work *work, enum side_name name)
{
    work = name == SIDE_B ? work : work->match;
    return hash_number(hash_number(hash, work->path_hash), work->identity);
}

/* Returns how many of the side's edges the other side lacks. */
static size_t side_edges_compare(struct lone_edges *lone, const struct comparison *comparison,
                                 enum side_name name)
{
    const struct diff_side *side = comparison->sides[name];
    struct unmatched_neighbours unmatched =
        unmatched_neighbours_find(comparison->sides[name == SIDE_A ? SIDE_B : SIDE_A]);
    size_t lacking = 0;
    for (size_t i = 0; i < side->trace->edge_count; i++) {
        const struct edge *edge = &side->trace->edges[i];
        if (!edge_is_steady(side, edge))
            continue;
        const struct work *src = side->by_node[edge->src->index];
        const struct work *dst = side->by_node[edge->dst->index];
        if (!src->match || !dst->match) {
            lacking++;
            continue;
        }
        if (!edge_is_comparable(side, edge) || edge_match(side, edge))
            continue;
        lacking++;
        /* If work was inserted between the two ends, the added work is the change, and the missing
         * edge is no second one. */
        bool is_bridged =
            unmatched.after[src->match->node->index] && unmatched.before[dst->match->node->index];
        if (!is_bridged)
            APPEND(lone->items, lone->count, lone->capacity) =
                (struct lone_edge){end_hash(end_hash(0, src, name), dst, name), name, edge};
    }
    free(unmatched.before);
    free(unmatched.after);
    return lacking;
}

static int by_key(const void *left_item, const void *right_item)
{
    const struct lone_edge *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->key, right->key), COMPARE(left->side, right->side),
                    COMPARE(left->edge, right->edge));
}

/* An edge that each side has between other copies of the same work comes only of which copies were
 * paired, so two such cancel. */
static void lone_edges_report(struct diff *diff, struct comparison *comparison,
                              const struct lone_edges *lone)
{
    if (lone->count > 0)
        qsort(lone->items, lone->count, sizeof *lone->items, by_key);
    for (size_t first = 0, end = 0; first < lone->count; first = end) {
        size_t counts[SIDE_COUNT] = {0};
        for (; end < lone->count && lone->items[end].key == lone->items[first].key; end++)
            counts[lone->items[end].side]++;
        size_t cancelled = counts[counts[SIDE_A] < counts[SIDE_B] ? SIDE_A : SIDE_B];
        comparison->edges_added -= cancelled;
        comparison->edges_removed -= cancelled;
        for (size_t i = first + cancelled; i < end - cancelled; i++)
            edge_change_add(diff, comparison, lone->items[i].side, lone->items[i].edge);
    }
}

void edges_compare(struct diff *diff, struct comparison *comparison)
{
    if (comparison->by_ops)
        return;
    struct lone_edges lone = {0};
    comparison->edges_removed = side_edges_compare(&lone, comparison, SIDE_A);
    comparison->edges_added = side_edges_compare(&lone, comparison, SIDE_B);
    lone_edges_report(diff, comparison, &lone);
    switches_compare(diff, comparison);
    free(lone.items);
}
