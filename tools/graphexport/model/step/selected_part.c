#include "model/step/selected_part.h"

#include <stdlib.h>

struct replay_sums {
    double runs, ns;
};

static void replays_add(struct replay_sums *sums, const struct step *step,
                        const struct node *launch)
{
    sums->runs += step_runs(step, launch);
    real_add_to(&sums->ns, step_total_ns(step, launch));
}

struct selected_part *selected_replays_create(const struct step *step,
                                              const struct selection *selection)
{
    const struct trace *trace = step->trace;
    struct replay_sums *all = memory_array(trace->graph_count, sizeof *all);
    struct replay_sums *selected = memory_array(trace->graph_count, sizeof *selected);
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (!node->target || !step_has(step, node))
            continue;
        replays_add(&all[node->target->index], step, node);
        if (selection_has_replays(selection, node))
            replays_add(&selected[node->target->index], step, node);
    }

    struct selected_part *parts = memory_array(trace->graph_count, sizeof *parts);
    for (size_t i = 0; i < trace->graph_count; i++) {
        if (!(selected[i].runs > 0))
            continue;
        parts[i].runs = selected[i].runs / all[i].runs;
        parts[i].time = all[i].ns > 0 ? selected[i].ns / all[i].ns : parts[i].runs;
    }
    free(selected);
    free(all);
    return parts;
}

bool *selected_whole_graphs_create(const struct trace *trace, const struct selection *selection)
{
    bool *is_whole = memory_array(trace->graph_count, sizeof *is_whole);
    for (size_t i = 0; i < trace->graph_count; i++)
        is_whole[i] = selection_has_graph(selection, &trace->graphs[i]);
    for (size_t i = 0; i < trace->node_count; i++) {
        const struct node *node = &trace->nodes[i];
        if (node_is_gpu_work(node) && !selection_has(selection, node))
            is_whole[node->graph->index] = false;
    }
    return is_whole;
}
