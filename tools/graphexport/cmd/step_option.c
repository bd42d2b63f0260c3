#include "cmd/step_option.h"

#include "model/step/step_choice.h"

/* The first of the trace's possible steps that has eager work, else the whole run. */
static struct step *eager_step(const struct trace *trace, struct error *err)
{
    enum {
        MAX_TRIES = 16
    };
    struct step *usual = step_choose(trace, NULL, err);
    if (!usual || (usual->timing & TIMING_EAGER))
        return usual;
    struct step *step = NULL;
    for (size_t i = 0; !step && i < usual->other_count && i < MAX_TRIES; i++) {
        step = step_of_scope(trace, usual->others[i]);
        if (!(step->timing & TIMING_EAGER)) {
            step_free(step);
            step = NULL;
        }
    }
    step_free(usual);
    return step ? step : step_of_whole_run(trace);
}

struct step *step_of_report(const struct report *report, struct error *err)
{
    const struct trace *trace = report->trace;
    const struct arguments *arguments = report->arguments;
    if (arguments->step || !arguments->filter.graphs)
        return step_choose(trace, arguments->step, err);

    const struct graph *busiest = NULL;
    for (size_t i = 0; i < trace->graph_count; i++) {
        const struct graph *graph = &trace->graphs[i];
        if (graph->id != 0 && selection_has_graph(report->selection, graph) &&
            graph_is_busier(graph, busiest))
            busiest = graph;
    }
    return busiest ? step_of_graph(trace, busiest) : eager_step(trace, err);
}

static bool holds_selection(const struct step *step, const struct selection *selection)
{
    for (size_t i = 0; i < step->trace->node_count; i++)
        if (step_has(step, &step->trace->nodes[i]) &&
            selection_has(selection, &step->trace->nodes[i]))
            return true;
    return false;
}

struct step *step_of_summary(const struct report *report, struct error *err)
{
    struct step *step = step_of_report(report, err);
    if (!step || report->arguments->step || holds_selection(step, report->selection))
        return step;
    step_free(step);
    return step_of_whole_run(report->trace);
}
