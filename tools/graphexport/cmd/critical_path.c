#include "export/dot/critical_path.h"
#include "cmd/invocation.h"
#include "report/caveats.h"
#include "report/reports.h"

static enum status critical_path_run(struct invocation *invocation, struct error *err)
{
    if (invocation->step && invocation->filter.graphs) {
        error_set(err, "give critical-path either a scope, with --step, or a --graph");
        return STATUS_ERROR;
    }
    struct step *step = invocation_open(invocation, err) ? invocation_step(invocation, err) : NULL;
    struct critical_path *path = step ? critical_path_find(step, err) : NULL;
    if (step && !path)
        caveats_warn(invocation->trace); /* they may tell why nothing was measured */
    else if (path && invocation->destination.format != FORMAT_DOT)
        invocation_write(invocation, critical_path_document(path, &invocation->report), err);
    else if (path && invocation_output(invocation, err))
        critical_path_draw(invocation->output.file, path, err);
    critical_path_free(path);
    step_free(step);
    return STATUS_OK;
}

const struct command verb_critical_path = {
    .name = "critical-path",
    .operands = "DB",
    .summary = "The longest chain of dependent work in a step, with slack and gaps",
    .description =
        "It follows a CUDA graph's edges, and for eager work the order on each stream and the\n"
        "waits between streams. Of the last few steps, it takes the one of median length.",
    .examples = "graphexport critical-path db.sqlite\n"
                "graphexport critical-path db.sqlite --step 'eager/step' --top 0\n"
                "graphexport critical-path db.sqlite --graph 1 --dot | dot -Tsvg > path.svg",
    .min_operands = 1,
    .max_operands = 1,
    .shared_options = OPTIONS_OF_REPORT | OPTION_STEP | OPTION_GRAPH,
    .options =
        (const struct command_option[]){
            {"graph", "IDS|GLOB", "take a replay of this graph, or of the busiest of several"},
            {"all", NULL, "the same as --top 0"},
            {"dot", NULL, "draw the step's graphs with the path in red"},
            {0},
        },
    .formats = FORMATS_OF_REPORT | FORMAT_DOT,
    .default_format = FORMAT_TEXT,
    .run = critical_path_run,
};
