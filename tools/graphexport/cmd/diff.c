#include "export/dot/diff.h"
#include "cmd/invocation.h"
#include "export/html/page.h"
#include "model/layers/layers.h"
#include "report/caveats.h"
#include "report/reports.h"
#include "trace/naming/namesakes.h"

#include <math.h>

static const struct measure_type slowdown_type = {percent_units, 0, 1e4,
                                                  "a percentage, such as 5 or 2.5%"};

static void diff_output(struct invocation *invocation, const struct diff *diff, struct error *err)
{
    enum format format = invocation->destination.format;
    if (format & FORMATS_OF_REPORT) {
        invocation_write(invocation, diff_document(diff, &invocation->report), err);
    } else if (format == FORMAT_HTML && invocation_output(invocation, err)) {
        page_write_diff(invocation->output.file, diff, err);
    } else if (format == FORMAT_DOT && invocation_output(invocation, err)) {
        caveats_warn(diff->runs[SIDE_A].trace);
        caveats_warn(diff->runs[SIDE_B].trace);
        diff_write_dot(invocation->output.file, diff);
    }
}

static enum status diff_run(struct invocation *invocation, struct error *err)
{
    const struct arguments *arguments = &invocation->arguments;
    double max_slowdown = NAN;
    if (!argument_real(arguments, "max-slowdown", &slowdown_type, &max_slowdown, err))
        return STATUS_ERROR;
    const char *step_b = argument_text(arguments, "step-b");
    struct diff_options options = {
        .step_globs = {invocation->step, step_b ? step_b : invocation->step},
        .kind = invocation->kind,
        .graphs = invocation->filter.graphs,
        .scope = invocation->filter.scope,
    };

    struct trace *before = trace_open_with_layers(arguments->operands[0], err);
    struct trace *after = before ? trace_open_with_layers(arguments->operands[1], err) : NULL;
    if (after)
        namesakes_distinguish((struct trace *[]){before, after}, 2);
    struct diff *diff =
        after ? diff_create((const struct trace *[]){before, after}, &options, err) : NULL;
    enum status status = STATUS_ERROR;
    if (diff && (isnan(max_slowdown) || diff_limit_slowdown(diff, max_slowdown, err))) {
        diff_output(invocation, diff, err);
        status = diff->changes.count > 0 || diff_is_too_slow(diff) ? STATUS_FOUND : STATUS_OK;
    }
    diff_free(diff);
    trace_close(after);
    trace_close(before);
    return status;
}

const struct command verb_diff = {
    .name = "diff",
    .operands = "A B",
    .summary = "What changed in a step from one run to another",
    .description =
        "Gives the wall time of each kind of step that both runs have, and the differences "
        "of\nstructure, work and idle time. The status is 1 if the structure differs; "
        "time counts only\nwith --max-slowdown.",
    .examples = "graphexport diff before.sqlite after.sqlite\n"
                "graphexport diff main.sqlite branch.sqlite --max-slowdown 5%\n"
                "graphexport diff before.sqlite after.sqlite --dot | dot -Tsvg > diff.svg",
    .min_operands = 2,
    .max_operands = 2,
    .shared_options = OPTIONS_OF_REPORT | OPTION_STEP | OPTION_GRAPH | OPTION_SCOPE,
    .options =
        (const struct command_option[]){
            {"graph", "ID|GLOB", "take a replay of this graph as the step"},
            {"step-b", "GLOB", "the step's scope in B, if it has another name there"},
            {"max-slowdown", "PERCENT",
             "also fail if a kind of step takes this much more wall time"},
            {"dot", NULL, "draw the changed work and its neighbours, for Graphviz"},
            {"html", NULL, "write one page that shows both runs, with the changes marked"},
            {0},
        },
    .formats = FORMATS_OF_REPORT | FORMAT_DOT | FORMAT_HTML,
    .default_format = FORMAT_TEXT,
    .run = diff_run,
};
