#include "trace/link.h"

#include <stdlib.h>

static void links_clear(struct trace *trace)
{
    for (struct node *node = trace->nodes; node < trace->nodes + trace->node_count; node++) {
        node->first_child = node->first_owned = node->next_owned = NULL;
        node->out = NULL;
        node->out_count = node->in_count = 0;
    }
    for (size_t i = 0; i < trace->graph_count; i++) {
        struct graph *graph = &trace->graphs[i];
        graph->first_root = NULL;
        graph->edges = NULL;
        graph->node_count = graph->edge_count = graph->kernel_count = 0;
        graph->unconditional_count = 0;
        graph->timed_launch_count = 0;
    }
}

/* Walks backwards and prepends, which leaves each list in the order of the nodes. */
static void lists_link(struct trace *trace)
{
    for (size_t i = trace->node_count; i-- > 0;) {
        struct node *node = &trace->nodes[i];
        struct graph *graph = &trace->graphs[node->graph->index];
        const struct node **siblings =
            node->parent ? &trace->nodes[node->parent->index].first_child : &graph->first_root;
        node->next_sibling = *siblings;
        *siblings = node;
        if (node->owner) {
            struct node *owner = &trace->nodes[node->owner->index];
            node->next_owned = owner->first_owned;
            owner->first_owned = node;
        }
        graph->node_count++;
    }
}

static bool is_unconditional_work(const struct node *node)
{
    for (const struct node *owner = node->owner; owner; owner = owner->owner)
        if (owner->kind == NODE_CONDITIONAL)
            return false;
    return node_is_gpu_work(node);
}

static void graphs_fill(struct trace *trace)
{
    for (size_t i = 0; i < trace->graph_count; i++) {
        struct graph *graph = &trace->graphs[i];
        graph->nodes = arena_array(&trace->arena, graph->node_count, sizeof *graph->nodes);
        graph->node_count = 0;
        graph->total_ns = UNKNOWN;
        graph->timed_launch_ns = UNKNOWN;
    }
    for (size_t i = 0; i < trace->node_count; i++) {
        struct node *node = &trace->nodes[i];
        struct graph *graph = &trace->graphs[node->graph->index];
        node->graph_index = graph->node_count;
        graph->nodes[graph->node_count++] = node;
        graph->kernel_count += node->kind == NODE_KERNEL;
        graph->unconditional_count += is_unconditional_work(node);
        if (!node_is_scope(node) && !node_is_owner(node))
            graph->total_ns = known_add(graph->total_ns, node->stats.total_ns);
        if (node->target) {
            struct graph *target = &trace->graphs[node->target->index];
            target->timed_launch_count =
                known_add(target->timed_launch_count, node->stats.timed_count);
            target->timed_launch_ns = known_add(target->timed_launch_ns, node->stats.total_ns);
        }
    }
}

static int edge_compare(const void *left_item, const void *right_item)
{
    const struct edge *left = left_item, *right = right_item;
    return ORDER_BY(COMPARE(left->src->graph, right->src->graph), COMPARE(left->src, right->src),
                    COMPARE(left->dst, right->dst), COMPARE(left->kind, right->kind));
}

/* Sorts them, and joins those that have become equal as their nodes were merged. */
static void edges_order(struct trace *trace)
{
    /* They are stored by source, which is this order unless graphs were built side by side. */
    size_t sorted_count = 1;
    while (sorted_count < trace->edge_count &&
           edge_compare(&trace->edges[sorted_count - 1], &trace->edges[sorted_count]) < 0)
        sorted_count++;
    if (sorted_count >= trace->edge_count)
        return;
    qsort(trace->edges, trace->edge_count, sizeof *trace->edges, edge_compare);
    struct edge *last = trace->edges;
    for (size_t i = 1; i < trace->edge_count; i++) {
        if (edge_compare(last, &trace->edges[i]) == 0)
            last->count = known_add(last->count, trace->edges[i].count);
        else
            *++last = trace->edges[i];
    }
    trace->edge_count = (size_t)(last - trace->edges) + 1;
}

static void edges_link(struct trace *trace)
{
    for (size_t i = 0; i < trace->edge_count; i++) {
        const struct edge *edge = &trace->edges[i];
        struct node *src = &trace->nodes[edge->src->index];
        struct graph *graph = &trace->graphs[src->graph->index];
        if (src->out_count++ == 0)
            src->out = edge;
        if (graph->edge_count++ == 0)
            graph->edges = edge;
        trace->nodes[edge->dst->index].in_count++;
    }

    const struct edge **arrivals = arena_array(&trace->arena, trace->edge_count, sizeof *arrivals);
    for (size_t i = 0; i < trace->node_count; i++) {
        trace->nodes[i].in = arrivals;
        arrivals += trace->nodes[i].in_count;
        trace->nodes[i].in_count = 0;
    }
    for (size_t i = 0; i < trace->edge_count; i++) {
        struct node *dst = &trace->nodes[trace->edges[i].dst->index];
        dst->in[dst->in_count++] = &trace->edges[i];
    }
}

void trace_link(struct trace *trace)
{
    links_clear(trace);
    lists_link(trace);
    graphs_fill(trace);
    edges_order(trace);
    edges_link(trace);
}
