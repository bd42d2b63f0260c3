#include "export/single_steps.h"

struct steps *single_steps_find(const struct trace *trace, const struct step_request *request,
                                struct error *err)
{
    struct steps *steps = steps_find(trace, request, err);
    bool has_graph_filter = request->selection && selection_filter(request->selection)->graphs;
    if (!steps || steps->chosen->source != SOURCE_NONE || has_graph_filter ||
        trace->graph_count < 2)
        return steps;
    steps_free(steps);
    struct selection *graphs = selection_create(trace, &(struct filter){.graphs = "*"}, err);
    steps = graphs ? steps_find(trace, &(struct step_request){.selection = graphs}, err) : NULL;
    selection_free(graphs);
    return steps;
}
