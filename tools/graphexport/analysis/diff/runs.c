/* Finds the steps of both runs, so that like is compared with like. */
#include "analysis/diff/stages.h"

enum {
    MAX_SIDES = 128,   /* of one run */
    MIN_KIND_STEPS = 2 /* of a kind other than the chosen one */
};

/* The one CUDA graph that --graph names. Of several, each run might find another the busiest. */
static const struct graph *graph_choose(const struct trace *trace,
                                        const struct selection *selection, struct error *err)
{
    const struct graph *graph = NULL;
    size_t count = 0;
    for (size_t i = 0; i < trace->graph_count; i++)
        if (trace->graphs[i].id != 0 && selection_has_graph(selection, &trace->graphs[i])) {
            graph = &trace->graphs[i];
            count++;
        }
    if (count == 1)
        return graph;
    error_set(err, "--graph '%s' selects %zu CUDA graphs of %s: name exactly one",
              selection_filter(selection)->graphs, count, trace->path);
    return NULL;
}

/* `graph` is set to that of --graph, if it is given. */
static bool steps_load(struct diff_run *run, struct step_request request, const char *graphs,
                       const struct graph **graph, struct error *err)
{
    struct selection *selection =
        graphs ? selection_create(run->trace, &(struct filter){.graphs = graphs}, err) : NULL;
    *graph = selection ? graph_choose(run->trace, selection, err) : NULL;
    request.selection = selection;
    if (!error_is_set(err))
        run->steps = steps_find(run->trace, &request, err);
    selection_free(selection);
    return run->steps;
}

static bool steps_replace(struct diff_run *run, struct step_request request, struct error *err)
{
    struct steps *steps = steps_find(run->trace, &request, err);
    if (steps) {
        steps_free(run->steps);
        run->steps = steps;
    }
    return steps;
}

/* For when only one run has steps, which must not be compared with a whole run. Both take the runs
 * of the step's scope, even if it ran only once in `without`, or else their whole runs. */
static bool missing_steps_fill(struct diff_run *without, struct diff_run *with, struct error *err)
{
    const struct node *scope = with->steps->chosen->scope;
    struct step_request request = {.scope = scope ? scope->inner_path : NULL};
    struct error unmatched = {""};
    if (!scope || !steps_replace(without, request, &unmatched))
        request = (struct step_request){.whole_run = true};
    return steps_replace(with, request, err);
}

/* A scope that one run lacks is a change like any other. */
static bool selections_create(struct diff_run runs[SIDE_COUNT], const char *scope,
                              struct error *err)
{
    struct error unmatched = {""};
    const struct filter filter = {.scope = scope};
    runs[SIDE_A].selection = selection_create(runs[SIDE_A].trace, &filter, &unmatched);
    runs[SIDE_B].selection =
        selection_create(runs[SIDE_B].trace, &filter, runs[SIDE_A].selection ? &unmatched : err);
    return !error_is_set(err);
}

/* The chosen kind comes first. */
static bool sides_create(struct diff_run *run, const struct graph *graph, struct error *err)
{
    const struct steps *steps = run->steps;
    run->sides = memory_array(MAX_SIDES, sizeof *run->sides);
    run->side_count = 1;
    if (graph && steps->chosen->source != SOURCE_REPLAY)
        return side_create_unreplayed(run->sides, steps, graph, run->selection, err);
    bool succeeded = side_create(run->sides, steps, steps->chosen, run->selection, err);
    for (size_t i = 0; succeeded && i < steps->kind_count && run->side_count < MAX_SIDES; i++) {
        const struct step_kind *kind = &steps->kinds[i];
        if (kind != steps->chosen && kind->count >= MIN_KIND_STEPS)
            succeeded =
                side_create(&run->sides[run->side_count++], steps, kind, run->selection, err);
    }
    return succeeded;
}

bool runs_load(struct diff_run *runs, const struct diff_options *options, struct error *err)
{
    const char *const *globs = options->step_globs;
    if (options->graphs && (globs[SIDE_A] || globs[SIDE_B]))
        return error_set(err, "give diff a --step or a --graph, not both");
    const struct graph *graphs[SIDE_COUNT];
    for (int i = 0; i < SIDE_COUNT; i++) {
        struct step_request request = {globs[i], .kind = i == SIDE_A ? options->kind : NULL};
        if (!steps_load(&runs[i], request, options->graphs, &graphs[i], err))
            return false;
    }
    for (int i = 0; i < SIDE_COUNT && !options->graphs; i++) {
        struct diff_run *other = &runs[SIDE_COUNT - 1 - i];
        if (runs[i].steps->chosen->source == SOURCE_NONE &&
            other->steps->chosen->source != SOURCE_NONE &&
            !missing_steps_fill(&runs[i], other, err))
            return false;
    }
    return selections_create(runs, options->scope, err) &&
           sides_create(&runs[SIDE_A], graphs[SIDE_A], err) &&
           sides_create(&runs[SIDE_B], graphs[SIDE_B], err);
}
