#include "export/html/run.h"

#include "export/html/functions.h"
#include "export/html/items.h"
#include "export/html/steps.h"
#include "export/html/timeline.h"
#include "export/html/views.h"
#include "model/outline/item_text.h"
#include "report/reports.h"
#include "trace/names.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_ROWS = 200 /* of each of the report's tables */
};

struct run_builder {
    const struct selection *selection;
    const struct node_times *times;
    const struct summary *summary;
    struct layouts *layouts;
    struct durations durations;
};

static json_t *graph_json(struct run_builder *builder, const struct graph *graph)
{
    struct outline *plain = outline_create(graph, builder->selection,
                                           &(struct outline_options){.times = builder->times});
    struct outline *folded =
        outline_create(graph, builder->selection,
                       &(struct outline_options){.times = builder->times, .fold = true});
    json_t *object =
        json_pack("{so so so so so so}", "id", json_known(graph->id), "facts",
                  json_text(outline_facts(plain).text), "failure",
                  json_text(graph_failure(graph).text), "total_ns", json_known(plain->graph_ns),
                  "items", items_json(plain, folded, &builder->durations), "views",
                  views_json(folded, builder->layouts));
    outline_free(folded);
    outline_free(plain);
    return object;
}

/* The selected graph whose own work takes most of a step; of equals, the largest. */
static const struct graph *main_graph_choose(const struct run_builder *builder)
{
    const struct trace *trace = builder->summary->trace;
    const struct step_profile *profile = builder->summary->profile;
    double *own_ns = memory_array(trace->graph_count, sizeof *own_ns);
    for (size_t i = 0; i < profile->call_count; i++)
        real_add_to(&own_ns[profile->calls[i].node->graph->index], profile->calls[i].self_ns);

    const struct graph *best = NULL;
    for (size_t i = 0; i < trace->graph_count; i++) {
        const struct graph *graph = &trace->graphs[i];
        if (selection_has_graph(builder->selection, graph) &&
            (!best || ORDER_BY(COMPARE(own_ns[i], own_ns[best->index]),
                               COMPARE(graph->kernel_count, best->kernel_count)) > 0))
            best = graph;
    }
    free(own_ns);
    return best;
}

/* The main graph comes first: the page opens on it, and it must not find the budgets spent. */
static json_t *graphs_json(struct run_builder *builder)
{
    const struct trace *trace = builder->times->steps->trace;
    const struct graph *main_graph = main_graph_choose(builder);
    json_t *graphs = json_array();
    if (main_graph)
        json_array_append_new(graphs, graph_json(builder, main_graph));
    for (size_t i = 0; i < trace->graph_count; i++) {
        const struct graph *graph = &trace->graphs[i];
        if (graph != main_graph && selection_has_graph(builder->selection, graph))
            json_array_append_new(graphs, graph_json(builder, graph));
    }
    return graphs;
}

static json_t *meta_json(const struct trace *trace)
{
    static const char *const keys[] = {"host", "rank"};
    json_t *meta = json_object();
    for (size_t i = 0; i < ARRAY_COUNT(keys); i++)
        json_object_set_new(meta, keys[i], json_text(trace_meta(trace, keys[i])));
    return meta;
}

static void steps_add(json_t *object, const struct summary *summary, struct error *err)
{
    const struct steps *steps = summary->times->steps;
    json_object_set_new(object, "kinds", kinds_json(summary->times));
    json_object_set_new(object, "history", history_json(steps, err));
    json_object_set_new(object, "timelines", timelines_json(summary->times, summary->selection));
}

/* Those of `report`, `headroom` and `check`. */
static void documents_add(json_t *object, const struct run_builder *builder, struct error *err)
{
    const struct report_options options = {.top = MAX_ROWS, .is_unabridged = true};
    const struct summary *summary = builder->summary;
    json_object_set_new(object, "summary",
                        document_blocks_json(summary_document(summary, true, &options)));
    if (summary->headroom)
        json_object_set_new(object, "headroom",
                            document_blocks_json(headroom_document(
                                summary->headroom, &(struct what_if){0}, &options)));

    struct findings *findings =
        findings_create(builder->times->steps, builder->selection, &(struct check_options){0}, err);
    if (findings)
        json_object_set_new(object, "check",
                            document_blocks_json(check_document(findings, &options)));
    findings_free(findings);
}

json_t *run_json(const struct run *run, struct layouts *layouts, struct error *err)
{
    const struct trace *trace = run->times->steps->trace;
    const char *slash = strrchr(trace->path, '/');
    json_t *object = json_pack("{so so}", "name", json_text(slash ? slash + 1 : trace->path),
                               "meta", meta_json(trace));
    struct node_times *own_times =
        run->summary_steps != run->times->steps ? node_times_create(run->summary_steps, err) : NULL;
    struct summary *summary =
        summary_create(own_times ? own_times : run->times, run->selection, true, err);
    struct run_builder builder = {
        .selection = run->selection,
        .times = run->times,
        .summary = summary,
        .layouts = layouts,
    };
    if (summary && durations_load(&builder.durations, trace, err)) {
        json_t *graphs = graphs_json(&builder);
        if (json_array_size(graphs) == 0)
            error_set(err, "%s holds no graph to show", trace->path);
        json_object_set_new(object, "graphs", graphs);
        json_object_set_new(object, "functions", functions_json(trace, run->selection, err));
        documents_add(object, &builder, err);
        steps_add(object, summary, err);
    }
    durations_free(&builder.durations);
    summary_free(summary);
    node_times_free(own_times);
    return object;
}
