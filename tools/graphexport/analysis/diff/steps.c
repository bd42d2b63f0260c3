/* Chooses what a step is in each run, so that like is compared with like. */
#include "analysis/diff/stages.h"

#include <string.h>

static void step_replace(struct step **step, struct step *replacement)
{
    step_free(*step);
    *step = replacement;
}

/* What `model` is in another trace: the scope at its path, or the replayed graph of its name. NULL
 * if there is none. */
static struct step *step_copy(const struct step *model, const struct trace *trace)
{
    struct error unmatched = {""};
    if (model->scope)
        return step_choose(trace, model->scope->inner_path, &unmatched);
    for (size_t i = 0; model->graph && i < trace->graph_count; i++) {
        const struct graph *graph = &trace->graphs[i];
        if (graph->launch_count > 0 && strcmp(graph->name, model->graph->name) == 0)
            return step_of_graph(trace, graph);
    }
    return NULL;
}

static bool are_alike(const struct step *before, const struct step *after)
{
    if (before->graph || after->graph)
        return before->graph && after->graph && !strcmp(before->graph->name, after->graph->name);
    return strcmp(before->description, after->description) == 0;
}

/* Each trace chooses its step by GPU time, so one stall can make the two choose differently. If
 * each trace also has the step that the other chose, both take the one that ran more often. */
static void choices_reconcile(struct step *steps[SIDE_COUNT])
{
    if (are_alike(steps[SIDE_A], steps[SIDE_B]))
        return;
    struct step *copies[SIDE_COUNT] = {step_copy(steps[SIDE_B], steps[SIDE_A]->trace),
                                       step_copy(steps[SIDE_A], steps[SIDE_B]->trace)};
    if (copies[SIDE_A] && copies[SIDE_B]) {
        int loser = copies[SIDE_A]->count > steps[SIDE_A]->count ? SIDE_A : SIDE_B;
        int winner = SIDE_COUNT - 1 - loser;
        step_replace(&steps[loser], copies[loser]);
        copies[loser] = NULL;
        /* A copy is of one scope, without the siblings that take turns with it. */
        struct step *single =
            steps[winner]->scope_count > 1 ? step_copy(steps[winner], steps[winner]->trace) : NULL;
        if (single)
            step_replace(&steps[winner], single);
    }
    step_free(copies[SIDE_A]);
    step_free(copies[SIDE_B]);
}

/* For when only one trace has a step, which must not be compared with a whole run. The other trace
 * takes the same scope, even if it ran only once there. If it lacks that scope, both take the whole
 * run. */
static void missing_step_fill(struct step **missing, struct step **other)
{
    struct step *copy = (*other)->scope_count == 1 ? step_copy(*other, (*missing)->trace) : NULL;
    if (copy)
        step_replace(missing, copy);
    else
        step_replace(other, step_of_whole_run((*other)->trace));
}

static struct step *replay_choose(const struct trace *trace, const char *graphs, struct error *err)
{
    struct selection *selection = selection_create(trace, &(struct filter){.graphs = graphs}, err);
    if (!selection)
        return NULL;
    const struct graph *graph = NULL;
    size_t count = 0;
    for (size_t i = 0; i < trace->graph_count; i++)
        if (trace->graphs[i].id != 0 && selection_has_graph(selection, &trace->graphs[i])) {
            graph = &trace->graphs[i];
            count++;
        }
    selection_free(selection);
    if (count == 1)
        return step_of_graph(trace, graph);
    error_set(err, "--graph '%s' selects %zu CUDA graphs of %s: name exactly one", graphs, count,
              trace->path);
    return NULL;
}

bool steps_choose(struct step *steps[SIDE_COUNT], const struct trace *const traces[SIDE_COUNT],
                  const struct diff_options *options, struct error *err)
{
    const char *const *globs = options->step_globs;
    if (options->graphs && (globs[SIDE_A] || globs[SIDE_B]))
        return error_set(err, "give diff a --step or a --graph, not both");
    for (int i = 0; i < SIDE_COUNT; i++)
        steps[i] = options->graphs ? replay_choose(traces[i], options->graphs, err)
                                   : step_choose(traces[i], globs[i], err);
    if (!steps[SIDE_A] || !steps[SIDE_B]) {
        step_free(steps[SIDE_A]);
        step_free(steps[SIDE_B]);
        return false;
    }
    bool before_has_none = steps[SIDE_A]->kind == STEP_NONE;
    bool after_has_none = steps[SIDE_B]->kind == STEP_NONE;
    if (before_has_none && !after_has_none)
        missing_step_fill(&steps[SIDE_A], &steps[SIDE_B]);
    else if (after_has_none && !before_has_none)
        missing_step_fill(&steps[SIDE_B], &steps[SIDE_A]);
    else if (!options->graphs && globs[SIDE_A] == globs[SIDE_B])
        choices_reconcile(steps);
    return true;
}
