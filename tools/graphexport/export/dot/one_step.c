#include "export/dot/one_step.h"

#include "cmd/step_option.h"
#include "model/step/measured_run.h"
#include "model/step/unroll.h"

/* Of several scopes that take turns, a picture holds the one with most GPU time. */
static struct step *step_take(const struct report *report, struct error *err)
{
    if (report->arguments->step && report->arguments->filter.graphs) {
        error_set(err, "give --one-step either a scope, with --step, or a --graph");
        return NULL;
    }
    struct step *step = step_of_report(report, err);
    if (!step || step->scope_count <= 1)
        return step;
    const struct node *scope = step->scope;
    step_free(step);
    return step_of_scope(report->trace, scope);
}

static struct trace *step_unroll(const struct step *step, struct error *err)
{
    const struct trace *trace = step->trace;
    if (step->kind == STEP_NONE) {
        error_set(
            err,
            "%s has no step: no scope repeats and no graph was replayed; name a scope with --step",
            trace->path);
        return NULL;
    }
    struct step_run run;
    bool is_found = step_run_load_measured(&run, step, INT64_MAX, err) && run.found;
    struct trace *unrolled = is_found ? unroll_step_run(step, &run, err) : NULL;
    step_run_free(&run);
    if (!is_found)
        error_set(err, "%s holds no finished step with GPU work, where a step is %s", trace->path,
                  step->description);
    return unrolled;
}

bool one_step_write(FILE *out, const struct dot_output *dot, struct error *err)
{
    const struct report *report = dot->report;
    struct step *step = step_take(report, err);
    struct trace *unrolled = step ? step_unroll(step, err) : NULL;
    struct filter filter = {.scope = report->arguments->filter.scope,
                            .depth = report->arguments->filter.depth};
    struct selection *selection = unrolled ? selection_create(unrolled, &filter, err) : NULL;
    if (selection) {
        message_print("the step is %s, the last that was measured", step->description);
        struct dot_options options = dot->options;
        options.title = "one step";
        options.subtitle = step->description;
        dot_write_graph(out, report->trace, unrolled->graphs, selection, &options);
    }
    selection_free(selection);
    trace_close(unrolled);
    step_free(step);
    return !error_is_set(err);
}
