#include "model/outline/topological_order.h"

#include <stdlib.h>

/* Depth first through the predecessors, with a stack of its own, as a chain may be long. */
size_t *topological_ranks_create(const struct graph *graph)
{
    size_t *ranks = memory_array(graph->node_count, sizeof *ranks);
    bool *is_seen = memory_array(graph->node_count, sizeof *is_seen);
    struct visit {
        const struct node *node;
        size_t next_edge;
    } *stack = memory_array(graph->node_count, sizeof *stack);
    for (size_t i = 0, rank = 0; i < graph->node_count; i++) {
        size_t depth = !is_seen[i];
        stack[0] = (struct visit){graph->nodes[i]};
        is_seen[i] = true;
        while (depth > 0) {
            struct visit *visit = &stack[depth - 1];
            if (visit->next_edge == visit->node->in_count) {
                ranks[visit->node->graph_index] = rank++;
                depth--;
                continue;
            }
            const struct node *earlier = visit->node->in[visit->next_edge++]->src;
            if (!is_seen[earlier->graph_index])
                stack[depth++] = (struct visit){earlier};
            is_seen[earlier->graph_index] = true;
        }
    }
    free(stack);
    free(is_seen);
    return ranks;
}
